"""JupyterHub for one Linux machine: an account for each learner, and one model for all.

classroom/shared-server.md says how to run it.
"""

import os
import pwd
import secrets
import sys
from pathlib import Path

c = get_config()  # noqa: F821 (JupyterHub provides it)
SCRIPTS = Path(sys.executable).parent
MODEL_PORT = 8090
MODEL_KEY = secrets.token_urlsafe()

# Passwords cross the network only with a certificate. Otherwise, stay on loopback.
if os.environ.get("HUB_CERTIFICATE"):
    c.JupyterHub.ssl_cert = os.environ["HUB_CERTIFICATE"]
    c.JupyterHub.ssl_key = os.environ["HUB_KEY"]
    c.JupyterHub.bind_url = "https://:8443"
else:
    c.JupyterHub.bind_url = "http://127.0.0.1:8000"

c.JupyterHub.authenticator_class = "pam"
c.PAMAuthenticator.allowed_groups = {"learners"}


def make_home_private(spawner):
    """Many systems let every account read every other's home."""
    Path(pwd.getpwnam(spawner.user.name).pw_dir).chmod(0o700)


c.Spawner.pre_spawn_hook = make_home_private
c.Spawner.cmd = [
    sys.executable,
    "-P",
    str(Path(__file__).with_name("hub_learner.py").resolve()),
]
c.Spawner.notebook_dir = "~/my-lessons"
c.Spawner.default_url = "/lab/tree/00-start-here.ipynb"
# A whole class signs in at once.
c.Spawner.start_timeout = 300
c.Spawner.http_timeout = 300
c.Spawner.environment = {
    "PATH": f"{SCRIPTS}:/usr/local/bin:/usr/bin:/bin",
    "COURSEKIT_SERVER_URL": f"http://127.0.0.1:{MODEL_PORT}/v1",
    "COURSEKIT_SERVER_KEY": MODEL_KEY,
    # Live tool results have no recorded answers, so all would wait for the model.
    "COURSEKIT_OFFLINE": "1",
}

c.JupyterHub.services = [
    {
        "name": "model",
        "user": "course-model",
        "command": [str(SCRIPTS / "coursekit"), "serve", "--port", str(MODEL_PORT)],
        "cwd": "/",
        # In the environment, since anyone can read a command line.
        "environment": {"COURSEKIT_SERVER_KEY": MODEL_KEY},
    }
]
