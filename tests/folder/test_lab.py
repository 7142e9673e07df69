import json
import os
import subprocess
import sys
import time
from types import SimpleNamespace

import requests
import zmq
from requests.adapters import HTTPAdapter, Retry

from coursekit.folder import lab
from tests.folder.conftest import FIRST, change, cli


def hears(connection, *, with_key):
    """Say whether a listener on a kernel's output port gets the kernel's welcome."""
    with zmq.Context() as context, context.socket(zmq.SUB) as ear:
        ear.linger = 0
        if with_key:
            ear.curve_publickey, ear.curve_secretkey = zmq.curve_keypair()
            ear.curve_serverkey = connection["curve_publickey"].encode()
        ear.subscribe(b"")
        ear.connect(f"tcp://127.0.0.1:{connection['iopub_port']}")
        return bool(ear.poll(60_000 if with_key else 1000))


def test_jupyterlab_starts_on_loopback_behind_its_token_and_encrypts_its_kernels(
    tmp_path,
):
    folder, runtime = tmp_path / "my lessons", tmp_path / "runtime"
    command = [
        sys.executable,
        "-m",
        "coursekit",
        "lab",
        "--dir",
        folder,
        "--no-browser",
        "--port=0",
    ]
    own = {"JUPYTER_RUNTIME_DIR": str(runtime), "JUPYTER_CONFIG_DIR": str(tmp_path)}
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, env=os.environ | own
    ) as process:
        try:
            # This page is written after the JSON.
            while not list(runtime.glob("jpserver-*-open.html")):
                assert process.poll() is None
                time.sleep(0.1)
            server = json.loads(next(runtime.glob("jpserver-*.json")).read_bytes())
            url, token = server["url"], {"token": server["token"]}
            assert url.startswith("http://127.0.0.1:")
            # The files are written just before the server listens.
            web = requests.Session()
            web.mount(
                url, HTTPAdapter(max_retries=Retry(connect=8, backoff_factor=0.1))
            )
            assert web.get(f"{url}api/contents", timeout=60).status_code == 403
            assert FIRST in requests.get(f"{url}api/contents", token, timeout=60).text
            assert FIRST in next(runtime.glob("jpserver-*-open.html")).read_text()
            kernel = requests.post(f"{url}api/kernels", params=token, timeout=60).json()
            connection = json.loads(
                (runtime / f"kernel-{kernel['id']}.json").read_bytes()
            )
            assert hears(connection, with_key=True) and not hears(
                connection, with_key=False
            )
        finally:
            process.terminate()


def test_a_notice_opens_first_once(course, mine, monkeypatch):
    pages = []

    def server(options, config):
        return SimpleNamespace(start=lambda: pages.append(config.LabApp.default_url))

    monkeypatch.setattr(lab.LabApp, "initialize_server", server)
    monkeypatch.setattr(os, "environ", os.environ.copy())
    change(mine / FIRST, "my work")
    change(course / FIRST, "updated")
    for _ in range(2):
        cli("lab", "--dir", mine)
    assert pages == ["/lab/tree/UPDATES.txt", f"/lab/tree/{FIRST}"]
