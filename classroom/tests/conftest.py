"""Tests that need more than a learner has: Chromium, Sphinx and package downloads."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect, sync_playwright

from classroom.tests.browser_edition import NEW_LINE, Lab, published
from coursekit.folder.lessons import PROJECT, lesson_named

expect.set_options(timeout=90_000)

# To the browser, room.test is a computer in the room, and so not a secure origin.
ONLY_LOOPBACK = "MAP room.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@pytest.fixture(scope="session")
def browser():
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=quiet
        )


def later_course(folder):
    """Copy the project, and give some of its files a new last line."""
    ignore = shutil.ignore_patterns(".[!e]*")
    shutil.copytree(PROJECT, folder, ignore=ignore, dirs_exist_ok=True)
    for lesson in map(lesson_named, ["01", "02", "03"]):
        notebook = nbformat.read(lesson, 4)
        notebook.cells.append(nbformat.v4.new_markdown_cell(NEW_LINE))
        nbformat.write(notebook, folder / "notebooks" / lesson.name)
    with (folder / "notebooks/my_server.py").open("a") as file:
        file.write(f"# {NEW_LINE}\n")
    return folder


@pytest.fixture(scope="session")
def builds(tmp_path_factory):
    """A folder with two sites, `today` and `later`. BUILDS names one to use again."""
    root = Path(os.environ.get("BUILDS") or tmp_path_factory.mktemp("www")).resolve()
    if (root / "today").exists():
        return root

    root.mkdir(parents=True, exist_ok=True)
    online = {
        name: text for name, text in os.environ.items() if name.lower() != "no_proxy"
    }
    build = [sys.executable, "-m", "classroom.website"]
    later = later_course(tmp_path_factory.mktemp("later"))
    with (root / "build.log").open("w") as log:
        jobs = [
            subprocess.Popen([*build, root / name], cwd=course, env=online, stderr=log)
            for name, course in [("today", PROJECT), ("later", later)]
        ]
        assert [job.wait() for job in jobs] == [0, 0], Path(log.name).read_text()
    return root


@pytest.fixture(scope="session")
def profile(browser, tmp_path_factory):
    """A browser that reaches no other host. Its disk cache speeds up later kernels."""
    with browser.browser_type.launch_persistent_context(
        tmp_path_factory.mktemp("profile"),
        executable_path=shutil.which("chromium"),
        args=[f"--host-resolver-rules={ONLY_LOOPBACK}", "--no-proxy-server"],
    ) as context:
        context.set_default_timeout(60_000)
        yield context


@pytest.fixture(scope="module")
def site(builds):
    with published(builds / "today") as server:
        yield server


@pytest.fixture(scope="module")
def lab(profile, site):
    """The browser edition, opened from the home page by a new learner."""
    with profile.new_page() as page:
        page.goto(site.home)
        page.get_by_role("link", name="Start the course in your browser").click()
        yield Lab(page)
