"""Name a `coursekit` command in the form that works where the user is."""

import os
import shutil
import sys

# start.py sets this for its own terminal, and `lab` removes it for JupyterLab's.
STARTED_WITH = "COURSEKIT_COMMAND"


def command(arguments: str) -> str:
    """Give the whole line to type, such as `python start.py model install`."""
    if started_with := os.environ.get(STARTED_WITH):
        return f"{started_with} {arguments}"
    if shutil.which("coursekit"):
        return f"coursekit {arguments}"
    # A notebook in an editor, or a virtual environment that is not activated.
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    return f"{python} -m coursekit {arguments}"
