"""Build a site of every lesson in this copy of the course. website.py runs this.

python -m classroom.web SITE SCRATCH
"""

import subprocess
import sys
from pathlib import Path

from classroom.web import contents, links, lite, pages

site, scratch = map(Path, sys.argv[1:])
try:
    pages.build(site, scratch)
    lite.build(site, scratch)
except subprocess.CalledProcessError as error:
    sys.exit(error.returncode)  # That program has said why.
contents.build(site)

dead = links.dead_links(site)
if dead:
    sys.exit("\n".join(dead))
