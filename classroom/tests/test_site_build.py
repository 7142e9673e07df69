"""What the build writes and deletes. Nothing here builds a whole site."""

import subprocess
import sys

from classroom import website
from classroom.web import pages, runtime
from coursekit.folder.lessons import PROJECT

BUILD = [sys.executable, PROJECT / "classroom/website.py"]


def folder_with(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def test_a_rebuild_deletes_its_own_stale_pages_and_nothing_else(tmp_path):
    site, style = tmp_path / "site", {"_static/course.css": ""}
    website.publish(
        folder_with(tmp_path / "first", style | {"docs/old.html": ""}), site
    )
    assert website.is_free(folder_with(site, {"CNAME": "", ".git/HEAD": ""}))
    website.publish(folder_with(tmp_path / "second", style | {"new.html": ""}), site)
    assert website.files_in(site) == {
        *style,
        "new.html",
        "CNAME",
        ".git/HEAD",
        website.LEDGER,
    }


def test_a_download_under_way_is_whole_after_a_rebuild(tmp_path):
    site = tmp_path / "site"
    website.publish(folder_with(tmp_path / "first", {"page.html": "the old"}), site)

    with (site / "page.html").open() as download:
        website.publish(folder_with(tmp_path / "second", {"page.html": "new"}), site)
        assert download.read() == "the old"

    assert (site / "page.html").read_text() == "new"


def test_the_build_refuses_a_folder_that_is_not_our_site(tmp_path):
    folder_with(tmp_path, {"index.html": "mine"})
    done = subprocess.run([*BUILD, tmp_path], capture_output=True, text=True)
    assert done.returncode and "something other than this site" in done.stderr
    assert website.files_in(tmp_path) == {"index.html"}


def test_a_changed_package_has_a_new_address(tmp_path):
    def address(build, code):
        packages = folder_with(
            tmp_path / build / "packages", {"coursekit/agent.py": code}
        )
        return runtime.pack(packages, packages.parent).name

    assert (
        address("first", "a = 1")
        == address("again", "a = 1")
        != address("changed", "a = 2")
    )


def test_on_github_the_site_names_its_repository(monkeypatch):
    monkeypatch.setenv("GITHUB_SERVER_URL", "https://github.example")
    monkeypatch.setenv("GITHUB_REPOSITORY", "ana/course")
    assert "clone <https://github.example/ana/course>" in pages.where_to_get_it()
