"""Link each file of the package that a lesson names to a copy beside the lessons.

JupyterLab opens only what is in the learner's folder, and the package is elsewhere.
"""

import re
from pathlib import Path

# Not `coursekit/` itself, which Python could take for the package.
FOLDER = "finished-code/"
INSTALLED_IN = Path(__file__).resolve().parents[2]

# Such as `coursekit/calling/agent.py`, unless it is a link's text already.
NAMED = re.compile(r"(?<!\[)`(coursekit/[\w/]+\.(?:py|jinja))`")
NOTE = "A copy to read. Changing it does not change coursekit."


def named_in(markdown: str) -> list[str]:
    """Give the name of each copy that `with_links` links to."""
    return [FOLDER + name for name in NAMED.findall(markdown)]


def with_links(markdown: str) -> str:
    return NAMED.sub(rf"[`\1`]({FOLDER}\1)", markdown)


def copy_to_read(name: str) -> bytes:
    """Give the file for a name such as "finished-code/coursekit/errors.py"."""
    comment = f"# {NOTE}" if name.endswith(".py") else f"{{# {NOTE} #}}"
    source = (INSTALLED_IN / name.removeprefix(FOLDER)).read_text("utf-8")
    return f"{comment}\n{source}".encode()
