import csv
import json
import os
import zipfile
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path

import pytest

from coursekit.folder.progress import FILE, MAX_BYTES
from tests.folder.conftest import cli


def line(exercise="03.1", *, passed=True, at="2026-12-31T12:00:00Z"):
    check = {"format": 1, "exercise": exercise, "passed": passed, "at": at}
    return f"\n{json.dumps(check)}"


def write(name, content=None):
    """`a.zip/b` is the file b in a zip."""
    outer, is_zip, inner = name.partition(".zip/")
    Path(outer).parent.mkdir(parents=True, exist_ok=True)
    if is_zip:
        with zipfile.ZipFile(f"{outer}.zip", "a") as archive:
            archive.writestr(inner, content or line())
    else:
        Path(name).write_text(content or line(), "utf-8")


def report(*paths):
    result = cli("report", *paths, "--csv", "class.csv")
    assert result.exit_code == 0
    rows = csv.DictReader(Path("class.csv").read_text("utf-8-sig").splitlines())
    return {row["learner"]: row for row in rows}, result


ROOM = {
    "ann": "ann/progress (1).jsonl",
    "ben": "ben/progress.jsonl.txt",
    "cy": "cy/course-main/my-lessons/progress.jsonl",
    "dee": "dee.jsonl",
    "eli": "eli.zip/my-lessons/progress.jsonl",
    "fay": "fay/my-lessons (2).zip/progress.jsonl",
    "gus.h": "gus.h/my-lessons/progress.jsonl",
    "hal": "hal.zip/my-lessons\\progress.jsonl",
    "jo": "jo.zip/jo/my-lessons copy/progress - Copy (2).jsonl",
    "kim": "kim/Archive.zip/progress.jsonl",
    "_lee": "_lee/progress.jsonl",
}


@pytest.mark.parametrize("one_by_one", [True, False])
def test_work_is_read_as_a_room_hands_it_in(one_by_one):
    for name in ROOM.values():
        write(f"room/{name}")
    write("room/eli.zip/__MACOSX/my-lessons/._progress.jsonl", "junk")
    write("room/cy/course-main/my-lessons/calls.jsonl", '{"tool": "a log"}')
    write("room/eli.zip/my-lessons/.ipynb_checkpoints/progress-checkpoint.jsonl")
    write("room/cy/course-main/tests/folder/sample.zip/progress.jsonl")
    write("room/ivy/notes.txt", "my notes")
    rows, result = report(*(sorted(Path("room").iterdir()) if one_by_one else ["room"]))
    assert {n: row["passed"] for n, row in rows.items()} == dict.fromkeys(ROOM, "1") | {
        "ivy": "?"
    }
    assert result.stderr == "ivy: No progress file was found.\n"


@pytest.mark.parametrize("name", ROOM)
def test_one_learner_alone_has_their_name(name):
    write(ROOM[name])
    assert list(report(Path(ROOM[name]).parts[0])[0]) == [name]


@pytest.mark.parametrize("stray", [f"my-lessons/{FILE}", "03-from-cy.ipynb"])
def test_a_stray_folder_or_notebook_hides_nobody(stray):
    for name in (stray, f"ann.zip/{FILE}", "ben/notes.md", "cy.json"):
        write(f"room/{name}")
    write("room/dee.rar", "not a kind that is read")
    rows = {
        name.removeprefix("room/"): row["passed"]
        for name, row in report("room")[0].items()
    }
    assert rows.items() >= {"ann": "1", "ben": "?", "cy": "1", "dee": "?"}.items()


def test_files_with_nobodys_name_are_not_taken_for_one_person():
    names = ["progress.jsonl", "progress (1).jsonl"]
    for name in names:
        write(f"Downloads/{name}")
    assert set(report("Downloads")[0]) == {
        str(Path("Downloads", name)) for name in names
    }


def test_a_zip_of_the_class_has_a_row_for_each_and_names_what_it_cannot_open():
    for name in ("ann/progress.jsonl", "ben/progress.jsonl", "cy.zip"):
        write(f"all.zip/{name}")
    rows, _ = report("all.zip")
    assert list(rows) == ["ann", "ben", "cy"] and "not a zip file" in rows["cy"]["note"]


def test_it_says_who_is_stuck_where_and_since_when():
    write(
        f"ann/{FILE}",
        line("00.1") + line("03.2", passed=False) * 2 + line(at="2020-01-01T00:00:00Z"),
    )
    write(f"ben/{FILE}", line("01.1", passed=False) * 9 + line("03.2", passed=False))
    rows, result = report("ann", "ben")
    when = f"{datetime(2026, 12, 31, 12, tzinfo=UTC).astimezone():%Y-%m-%d %H:%M}"
    assert (
        " ".join(result.stdout.splitlines()[1].split())
        == f"ann 2 03.1 {when} 03.2 (×2)"
    )
    assert "Most people are stuck on: 03.2 (2), 01.1 (1)" in result.stdout
    assert (rows["ann"]["exercise 00.1"], rows["ann"]["exercise 03.2"]) == (
        "passed",
        "stuck (×2)",
    )
    assert rows["ann"]["last active"] == when


def test_a_name_stays_text():
    for name in ("=1+1", "Zoë", "a\x1b[2Jb"):
        write(f"all.zip/{name}/{FILE}")
    rows, result = report("all.zip")
    assert (
        list(rows) == ["'=1+1", "Zoë", r"a\x1b[2Jb"] and r"a\x1b[2Jb" in result.output
    )


def test_a_damaged_line_costs_only_that_line():
    Path("ann").mkdir()
    lines = (
        line("03.1") + line()[:30] + line("03.2") + line(at="0001-01-01T00:00:00+23:00")
    )
    Path("ann", FILE).write_bytes(lines.encode() + b"\n\xff\0" + line("03.3").encode())
    row = report("ann")[0]["ann"]
    assert (row["passed"], row["note"]) == (
        "3",
        "Some lines are damaged, and were left out.",
    )


DAMAGE = {
    "empty": Path.touch,
    "half a line": lambda file: file.write_text(line()[:30]),
    "UTF-16": lambda file: file.write_text(line(), "utf-16"),
    "deep": lambda file: file.write_text("[" * 100_000),
    "huge": lambda file: file.write_bytes(b" " * (MAX_BYTES + 1)),
    "a folder": Path.mkdir,
    "not a zip": lambda file: file.with_name("work.zip").write_text("no"),
}
if os.name != "nt":
    DAMAGE |= {
        "a pipe": os.mkfifo,
        "a link": lambda file: file.symlink_to(f"../ben/{FILE}"),
    }


@pytest.mark.parametrize("damage", DAMAGE)
def test_an_unreadable_file_is_named_and_is_not_a_zero(damage):
    Path("ana").mkdir()
    DAMAGE[damage](Path("ana", FILE))
    write(f"ben/{FILE}")
    rows, result = report("ana", "ben")
    assert [row["passed"] for row in rows.values()] == ["?", "1"]
    assert result.stderr == f"ana: {rows['ana']['note']}\n"


def packed(files, method=zipfile.ZIP_DEFLATED):
    """Give the bytes of a zip."""
    with zipfile.ZipFile(content := BytesIO(), "w", method) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def passes(*paths):
    return {name: row["passed"] for name, row in report(*paths)[0].items()}


ONE = line("00.1")
TWO = line("00.1") + line("00.2")


@pytest.mark.parametrize(
    "layout",
    ["{}/", "./{}/", "/{}/", "class/{}/", "class\\{}\\", "a/b/{}/Desktop/stuff/"],
)
def test_a_zip_of_the_class_is_read_however_it_was_packed(layout):
    files = {
        layout.format("ann") + FILE: ONE,
        layout.format("ben") + FILE: TWO,
        layout.format("cy") + "notes.md": "",
        layout.format("dee"): "",
        f"__MACOSX/ann/._{FILE}": "junk",
        ".DS_Store": "junk",
    }
    Path("all.zip").write_bytes(packed(files))
    assert passes("all.zip") == {"ann": "1", "ben": "2", "cy": "?", "dee": "?"}


def test_a_zip_of_zips_from_a_learning_platform_has_a_row_for_each():
    files = {
        "Ann Lee_12_assignsubmission_file/my-lessons.zip": packed({FILE: ONE}),
        "ben_34_56_my-lessons.zip": packed({"work.zip": packed({FILE: TWO})}),
        "cy.zip": packed({"a.zip": packed({"b.zip": packed({FILE: ONE})})}),
        "dee.zip": packed({FILE: ONE}, zipfile.ZIP_BZIP2),
    }
    Path("all.zip").write_bytes(packed(files))
    rows, _ = report("all.zip")
    assert {name: row["passed"] for name, row in rows.items()} == {
        "Ann Lee_12_assignsubmission_file": "1",
        "ben_34_56_my-lessons": "2",
        "cy": "?",
        "dee": "?",
    }
    assert "inside 3 zips" in rows["cy"]["note"]
    assert "compression is unusual" in rows["dee"]["note"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"], ids=["macOS", "Windows"])
def test_a_name_in_a_zip_that_does_not_give_its_encoding(encoding):
    name = "Zoë".encode(encoding)
    stand_in = b"Q" * len(name)
    content = packed({f"{stand_in.decode()}/{FILE}": ONE, f"ben/{FILE}": TWO})
    Path("all.zip").write_bytes(content.replace(stand_in + b"/", name + b"/"))
    assert passes("all.zip") == {"Zoë": "1", "ben": "2"}


def test_a_zipped_class_in_which_only_one_has_progress():
    Path("all.zip").write_bytes(packed({f"class/ann/{FILE}": ONE, "class/ben/": ""}))
    assert passes("all.zip") == {"ann": "1", "ben": "?"}


def test_a_learners_own_zip_of_the_course_has_their_name():
    files = {"llm/start.py": "", f"llm/my-lessons/{FILE}": ONE, "llm/docs/a.md": ""}
    Path("ann.zip").write_bytes(packed(files))
    assert passes("ann.zip") == {"ann": "1"}


def test_a_name_does_not_depend_on_the_folders_above_or_on_how_it_is_given():
    write(f"ann/room/ann/my-lessons/{FILE}", ONE)
    write(f"ann/room/ben/my-lessons/{FILE}", TWO)
    expected = {"ann": "1", "ben": "2"}
    assert passes("ann/room") == passes("ann/room/ben/..") == expected
    assert passes(*Path("ann/room").glob("*/my-lessons")) == expected
    assert passes(*Path("ann/room").glob(f"*/*/{FILE}")) == expected


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_no_two_progress_files_share_a_row():
    write(f"all.zip/ann/{FILE}", ONE)
    write(f"all.zip/ann/{FILE}", TWO)
    write(f"all.zip/b\x01/{FILE}", ONE)
    write(f"all.zip/b\x02/{FILE}", TWO)
    rows = report("all.zip")[1].stdout.splitlines()[1:]
    assert [row.split()[1] for row in rows] == ["1", "2", "1", "2"]


@pytest.mark.parametrize(
    ("files", "limit"),
    [
        (lambda: {FILE: b" " * (MAX_BYTES + 1)}, "over 5 MB"),
        (lambda: {f"{n}.jsonl": b" " * MAX_BYTES for n in range(11)}, "50 MB"),
        (lambda: {f"{n}.jsonl": "" for n in range(5_001)}, "over 5,000"),
        (lambda: {"a/" * 2_000 + FILE: ONE}, "nested over 50"),
    ],
)
def test_a_zip_past_a_limit_says_which_and_hides_nobody_else(files, limit):
    Path("ann.zip").write_bytes(packed({"inner.zip": packed(files())}))
    write(f"ben/{FILE}")
    rows, _ = report("ann.zip", "ben")
    assert limit in rows["ann"]["note"] and rows["ben"]["passed"] == "1"
