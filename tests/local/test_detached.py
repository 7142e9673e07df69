"""A process that outlives the kernel which started it."""

import os
import subprocess
import sys
import time

import psutil
import pytest

from coursekit.local import detached

SLEEP = [sys.executable, "-c", "import time; time.sleep(120)"]


@pytest.fixture
def sleeper(tmp_path):
    pid = detached.start(SLEEP, tmp_path / "log")
    yield pid
    psutil.Process(pid).kill()


def test_it_is_not_among_the_descendants_that_a_kernel_kills(sleeper):
    descendants = psutil.Process().children(recursive=True)
    assert detached.is_running(sleeper)
    assert sleeper not in [process.pid for process in descendants]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no process groups")
def test_it_is_out_of_reach_of_an_interrupt(sleeper):
    assert os.getpgid(sleeper) != os.getpgrp()


def test_both_outputs_reach_the_log_and_its_end_is_seen(tmp_path):
    code = "import sys; print('out', flush=True); sys.exit('error')"
    pid = detached.start([sys.executable, "-c", code], tmp_path / "a log")

    deadline = time.monotonic() + 60
    while detached.is_running(pid):
        assert time.monotonic() < deadline, "its end was never seen"
        time.sleep(0.05)
    assert (tmp_path / "a log").read_text().split() == ["out", "error"]


def test_windows_is_asked_to_open_no_console(tmp_path, monkeypatch):
    asked = []

    def check_output(command, **options):
        asked.extend([options["creationflags"], int(command[-len(SLEEP) - 1])])
        return b"1"

    monkeypatch.setattr(detached, "NO_WINDOW", 0x08000000)
    monkeypatch.setattr(subprocess, "check_output", check_output)
    detached.start(SLEEP, tmp_path / "log")
    assert asked == [0x08000000, 0x08000000]
