"""What the hub runs in a learner's account: hand out lessons, and start JupyterLab."""

import os
import sys
import tempfile
from pathlib import Path

from coursekit.folder.lessons import hand_out
from coursekit.folder.originals import LAB_EXTENSIONS

os.umask(0o077)
folder = Path.home() / "my-lessons"
os.environ.update(COURSEKIT_PROJECT=str(Path.home()), COURSEKIT_LESSONS=str(folder))
hand_out(folder)

# On TCP, any account on this machine could listen to a kernel's output. These sockets
# are files, in a folder whose name is short enough for them.
os.environ["JUPYTER_RUNTIME_DIR"] = tempfile.mkdtemp(prefix="jupyter-")
options = [
    "--KernelManager.transport=ipc",
    f"--LabApp.extra_labextensions_path={LAB_EXTENSIONS}",
    *sys.argv[1:],
]
program = Path(sys.executable).with_name("jupyterhub-singleuser")
os.execv(program, [program, *options])
