"""A stick installs with no package server, on every patch release of its Pythons."""

import os
import platform
import subprocess
import sys

import pytest

from classroom import usb

SYSTEM_OF = {
    (sys_name, cpu): name for name, (sys_name, _, cpu, _) in usb.SYSTEMS.items()
}


def test_a_pin_that_only_later_patch_releases_need_is_fetched_for_them(
    tmp_path, monkeypatch
):
    lines = ["all==1", "a==1 ; python_full_version < '3.11.5'"]
    lines += [
        "a==2 ; python_full_version >= '3.11.5'",
        "b==1 ; python_version >= '3.12'",
    ]
    (tmp_path / "requirements.txt").write_text("\n".join(lines))
    monkeypatch.setattr(usb, "ROOT", tmp_path)
    assert usb.pins_by_release("mac", "3.11") == {
        "3.11.0": ["a==1", "all==1"],
        "3.11.5": ["a==2"],
    }


def test_a_copy_has_nothing_that_the_teacher_made_in_a_lesson(tmp_path, monkeypatch):
    lessons = tmp_path / "clone" / "notebooks"
    own = ["my_assistant.py", "my_assistant_recordings/a.json", "outbox/a.eml", ".env"]
    for name in ["assistant.py", *own]:
        (lessons / name).parent.mkdir(parents=True, exist_ok=True)
        (lessons / name).touch()
    monkeypatch.setattr(usb, "ROOT", lessons.parent)
    monkeypatch.setattr(usb, "COURSE", ["notebooks"])

    usb.copy_course(tmp_path / "copy")
    copied = (tmp_path / "copy" / "notebooks").iterdir()
    assert [path.name for path in copied] == ["assistant.py"]


def test_the_course_installs_from_a_stick_and_answers(tmp_path):
    if not (system := SYSTEM_OF.get((sys.platform, platform.machine()))):
        pytest.skip("there is no stick for this system")
    stick = tmp_path / "a stick"
    build = [sys.executable, usb.__file__, stick, "--system", system]
    online = {
        name: value for name, value in os.environ.items() if name.lower() != "no_proxy"
    }
    subprocess.run(
        [*build, "--python", platform.python_version()], env=online, check=True
    )

    # This computer's own pip settings could name another folder of wheels.
    env = {
        name: value for name, value in os.environ.items() if not name.startswith("PIP_")
    }
    env["PIP_CONFIG_FILE"] = os.devnull
    subprocess.run(
        [sys.executable, "start.py", "--help"], cwd=stick, env=env, check=True
    )
    python = stick / ".venv" / ("Scripts" if os.name == "nt" else "bin") / "python"
    sample = (
        (stick / "README.md").read_text("utf-8").split("```python")[1].split("```")[0]
    )
    assert "Describe cloud computing" in subprocess.check_output(
        [python, "-c", sample], cwd=tmp_path, text=True
    )
