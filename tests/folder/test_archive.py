import zipfile
from pathlib import Path

import pytest

from coursekit import CoursekitError
from coursekit.folder.archive import MAX_BYTES, pack, unpack
from coursekit.folder.copies import hand_out
from coursekit.folder.progress import FILE, read_progress
from tests.folder.conftest import FIRST, SECOND, THIRD, change, cli, text

PASSED = '\n{"format":1,"exercise":"%s","passed":true,"at":"2026-12-31T12:00:00Z"}'


@pytest.fixture
def work(course):
    hand_out(browser := Path("browser"))
    change(browser / FIRST, "in the browser")
    change(browser / SECOND, "in the browser")
    (browser / FILE).write_text(PASSED % "00.1")
    (browser / "notes.md").write_text("my notes")
    for name in (".env", "figures/.env", ".env.bak", "old.env"):
        (browser / name).write_text("OPENAI_API_KEY=sk-ana")
    Path("ana.zip").write_bytes(pack(browser))
    return Path("ana.zip")


def zip_of(files, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile("some.zip", "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return Path("some.zip")


def test_the_zip_holds_no_key_and_the_report_reads_it(work):
    with zipfile.ZipFile(work) as archive:
        assert [name for name in archive.namelist() if b"sk-ana" in archive.read(name)] == []
    assert cli("report", work).output.splitlines()[1].split()[:3] == ["ana", "1", "00.1"]


def test_work_on_both_sides_is_kept_however_often_the_zip_is_added(work, mine):
    for name in (SECOND, THIRD):
        change(mine / name, "on the laptop")
    (mine / FILE).write_text(PASSED % "01.1")
    (beside,) = unpack(work, mine)
    files = {file: file.read_bytes() for file in mine.glob("*.*")}
    assert unpack(work, mine) == [beside] and hand_out(mine) == []
    assert {file: file.read_bytes() for file in mine.glob("*.*")} == files
    assert "in the browser" in text(mine / FIRST) and "in the browser" in text(beside)
    assert "on the laptop" in text(mine / SECOND) and "on the laptop" in text(mine / THIRD)
    assert read_progress(mine).passed == {"00.1", "01.1"} and text(mine / "notes.md") == "my notes"


def test_a_zip_from_an_older_course_gets_the_updates(course, work):
    for name in (FIRST, THIRD):
        change(course / name, "updated")
    hand_out(new := Path("new"))
    unpack(work, new)
    (notice,) = hand_out(new)
    assert FIRST in notice and "updated" in text(new / THIRD)


def test_a_zip_of_the_whole_course_gives_only_the_learners_folder(mine):
    files = {f"c/notebooks/{FIRST}": "original", f"c/my-lessons/{FIRST}": "mine", "c/start.py": ""}
    unpack(zip_of(files | {"c/my-lessons/.env": "OPENAI_BASE_URL=elsewhere"}), mine)
    assert text(mine / FIRST) == "mine" and not [*mine.rglob("start.py"), *mine.rglob(".env")]


@pytest.mark.parametrize(
    "top", ["", "ana/", "my-lessons copy/", "my-lessons\\", "my-lessons/my-lessons/"]
)
def test_a_zip_that_a_person_made_gives_their_work(mine, top):
    files = {FIRST: "mine", FILE: PASSED % "00.1", f"old/{FIRST}": "older", ".env": "A=key"}
    files = {top + name: content for name, content in files.items()}
    unpack(zip_of(files | {f"__MACOSX/{top}._{FIRST}": "junk"}), mine)
    assert (text(mine / FIRST), text(mine / "old" / FIRST)) == ("mine", "older")
    assert read_progress(mine).passed == {"00.1"} and not [*mine.rglob(".env"), *mine.rglob("._*")]


@pytest.mark.parametrize("name", ["../out", "a/../../out", "{here}/out", "a\\..\\..\\out"])
def test_nothing_lands_outside_the_folder(mine, tmp_path, name):
    home = "my-lessons/"
    try:
        unpack(zip_of({home + FIRST: "", home + name.format(here=tmp_path): ""}), mine)
    except CoursekitError as error:
        assert "outside" in str(error)
    assert not (tmp_path / "out").exists()


def test_a_zip_that_cannot_be_used_says_why(mine):
    with pytest.raises(CoursekitError, match="over 50 MB"):
        unpack(zip_of({"my-lessons/a": bytes(MAX_BYTES + 1)}), mine)
    with pytest.raises(CoursekitError, match="compression"):
        unpack(zip_of({"my-lessons/a": ""}, zipfile.ZIP_BZIP2), mine)
    for names in (["holiday.png"], ["ann/my-lessons/a", "ben/my-lessons/a"]):
        with pytest.raises(CoursekitError, match="exactly one folder"):
            unpack(zip_of(dict.fromkeys(names, "")), mine)
    with pytest.raises(CoursekitError, match="not a zip"):
        unpack(mine / FIRST, mine)
