"""Joining, checks and leaving, and what `report` makes of them."""

import csv
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from urllib.parse import urljoin

import pytest
from click.testing import CliRunner

from classroom.room import files, limits
from classroom.tests.real_room import event
from classroom.tests.small_room import SmallRoom, events, refusal, tell
from coursekit.cli import main
from coursekit.folder import progress
from coursekit.folder.hand_ins import read_learners


@pytest.fixture
def room(tmp_path):
    return SmallRoom(tmp_path)


def test_checks_reach_the_board_and_outlast_a_restart(room, tmp_path):
    ana = room.join("Ana")
    tell(ana, "00.1 failed", "00.1 passed", "00.1 failed", "00.2 failed", "00.2 hint")
    tell(ana, "00.2 failed", "00.3 solution", "00.3 hint")
    assert room.cells()["Ana"] == {
        "00.1": {"passed": True},
        "00.2": {"misses": 2, "opened": "hint"},
        "00.3": {"opened": "solution"},
    }

    again = SmallRoom(tmp_path)
    assert again.state() == room.state()
    token = {"Authorization": ana.environ_base["HTTP_AUTHORIZATION"]}
    me = again.anyone.get("/api/me", headers=token)
    assert me.json == {"name": "Ana", "model": None}


def test_an_event_counts_once_however_it_comes_again(room, tmp_path):
    ana = room.join("Ana")
    miss = event("00.1", "failed", "2027-01-01T12:00:00.000001Z")
    same_moment = event("00.1", "failed", "2027-01-01T13:00:00.000001+01:00")
    ana.post("/api/events", json={"events": [miss, miss]})
    ana.post("/api/events", json={"events": [same_moment]})

    again = SmallRoom(tmp_path)
    token = {"Authorization": ana.environ_base["HTTP_AUTHORIZATION"]}
    again.anyone.post("/api/events", json={"events": [miss]}, headers=token)
    assert again.cells() == {"Ana": {"00.1": {"misses": 1}}}


def test_a_torn_line_costs_no_other(room, tmp_path):
    ana = room.join("Ana")
    tell(ana, "00.1 passed")
    with (room.folder / "learners/1/progress.jsonl").open("a") as file:
        file.write('\n{"format":1,"exerc')
    tell(ana, "00.2 passed")
    assert list(SmallRoom(tmp_path).cells()["Ana"]) == ["00.1", "00.2"]


def test_a_check_that_was_not_stored_is_not_accepted(room, monkeypatch):
    def full_disk(*_):
        raise OSError("No space left on device")

    ana = room.join("Ana")
    body = {"events": events("00.1 failed")}
    with monkeypatch.context() as patch:
        patch.setattr(files, "write_to_disk", full_disk)
        assert ana.post("/api/events", json=body).status_code == 500
    assert room.cells() == {"Ana": {}}

    ana.post("/api/events", json=body)
    assert room.cells() == {"Ana": {"00.1": {"misses": 1}}}


@pytest.mark.parametrize(
    "at", ["0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00"]
)
def test_a_wrong_clock_changes_nothing(room, at):
    body = {"events": [event("00.1", "passed", at)]}
    assert room.join("Ana").post("/api/events", json=body).status_code == 200
    assert room.state()["rows"][0]["state"] == "active"

    [ana] = read_learners([room.folder])
    assert not ana.progress.fault
    assert abs(int(ana.progress.last_active[:4]) - datetime.now(UTC).year) <= 1


def test_only_the_number_the_outcome_and_the_time_are_stored(room):
    ana = room.join("Ana")
    ana.post(
        "/api/events", json={"events": [event("00.1", "passed") | {"code": "x=y"}]}
    )
    token = ana.environ_base["HTTP_AUTHORIZATION"].split()[1]
    stored = "".join(file.read_text() for file in room.folder.rglob("*.json*"))
    assert "00.1" in stored and "x=y" not in stored and token not in stored


def test_namesakes_stay_two_and_cannot_write_as_each_other(room):
    learners = [room.join(name) for name in ("Ana", " ANA\u200b ", "Ana (2)", "Ａna")]
    body = {"events": events("00.1 passed"), "id": 1, "name": "Ana"}
    assert learners[1].post("/api/events", json=body).json["name"] == "ANA (2)"
    assert room.cells() == {
        "Ana": {},
        "ANA (2)": {"00.1": {"passed": True}},
        "Ana (2) (2)": {},
        "Ａna (3)": {},
    }


def test_many_who_join_at_once_with_one_name_stay_apart(room):
    with ThreadPoolExecutor(10) as pool:
        list(pool.map(room.join, ["Sam"] * 30))
    assert len(room.cells()) == 30


def test_report_reads_the_room_with_every_name_as_text(room, tmp_path):
    names = ["../../x", "=1+1", "CON", "José", "progress", "tests", "Zoë: <b>", "李明"]
    names.append("علی\u200cرضا")
    for name in names:
        tell(room.join(name), "00.1 passed", "00.2 failed", "00.3 hint")
    room.join("zz \x1b[2J\u202e\nnew")

    sheet = tmp_path / "class.csv"
    done = CliRunner().invoke(main, ["report", str(room.folder), "--csv", str(sheet)])
    assert "Most people are stuck on: 00.2 (9)" in done.stdout
    assert not done.stderr

    rows = list(csv.reader(sheet.read_text("utf-8-sig").splitlines()))[1:]
    expected = {*names, "'=1+1", "zz [2J new"} - {"=1+1"}
    assert {row[0] for row in rows} == expected
    assert rows[0][1:5] == ["1", "passed", "stuck (×1)", ""]


def report(path):
    return CliRunner().invoke(main, ["report", str(path)]).output


@pytest.mark.parametrize("inside", [".", "room"])
def test_report_reads_a_zip_of_the_room_as_it_reads_the_folder(room, tmp_path, inside):
    tell(room.join("Ana"), "00.1 passed")
    room.join("Ben")
    tell(room.join("Removed"), "00.1 passed")
    room.teacher.delete("/board/learners/3")
    root = room.folder if inside == "." else tmp_path
    packed = shutil.make_archive(tmp_path / "monday", "zip", root, inside)

    rows = [line.split()[:2] for line in report(packed).splitlines()[1:]]
    assert rows == [["Ana", "1"], ["Ben", "0"]]
    assert report(packed) == report(room.folder)


def test_report_reads_a_room_that_lies_among_hand_ins(room, tmp_path):
    tell(room.join("Ana"), "00.1 passed")
    shutil.copytree(room.folder, tmp_path / "all/my-room")
    shutil.copy(room.folder / "learners/1/progress.jsonl", tmp_path / "all/Cy.jsonl")
    assert [each.name for each in read_learners([tmp_path / "all"])] == ["Ana", "Cy"]


def test_one_damaged_name_costs_the_report_no_row(room):
    tell(room.join("Ana"), "00.1 passed")
    room.join("Ben")
    (room.folder / "learners/1/learner.json").write_text('{"id": 1, "na')

    ben, nameless = read_learners([room.folder])
    assert (ben.name, nameless.name) == ("Ben", "Learner 1")
    assert nameless.progress.passed == {"00.1"}
    assert "learner.json" in nameless.progress.fault


def test_files_that_notepad_saved_open_whole(room, tmp_path):
    tell(room.join("Zoë"), "00.1 passed", "00.2 failed", "00.2 hint")
    before = (room.cells(), report(room.folder))
    for file in room.folder.rglob("*.json*"):
        text = file.read_text("utf-8").strip().replace(room.link[6:], "CS101")
        file.write_text(text, "utf-8-sig", newline="\r\n")

    again = SmallRoom(tmp_path)
    assert (again.cells(), report(room.folder)) == before
    assert again.anyone.get("/join/CS101").status_code == 200


def test_report_keeps_the_names_of_namesakes_from_two_rooms(room, tmp_path):
    (tmp_path / "other").mkdir()
    other = SmallRoom(tmp_path / "other")
    room.join("Ana")
    other.join("Ana")
    names = {each.name for each in read_learners([room.folder, other.folder])}
    assert len(names) == 2 and all(name.startswith("Ana (") for name in names)


def test_a_hand_in_called_room_does_not_make_a_room(room, tmp_path):
    assert read_learners([room.folder]) == []

    tell(room.join("Ana"), "00.1 passed")
    (tmp_path / "collected").mkdir()
    (room.folder / "learners/1/progress.jsonl").rename(tmp_path / "collected/room.json")
    assert [each.name for each in read_learners([tmp_path / "collected"])] == ["room"]


def test_one_who_leaves_stays_in_the_report_and_one_who_is_removed_does_not(room):
    ana = room.join("Ana")
    ben = room.join("Ben")
    assert ana.delete("/api/me").status_code == 204
    assert room.teacher.delete("/board/learners/2").status_code == 204

    for gone in (ana, ben, room.anyone):
        assert refusal(tell(gone, "00.1 passed")) == (401, "not_in_room")
        assert refusal(gone.get("/v1/models")) == (401, "not_in_room")
    assert [row["state"] for row in room.state()["rows"]] == ["left"]
    assert [each.name for each in read_learners([room.folder])] == ["Ana"]

    room.join("Ben")  # A new Ben does not take over the old one's budget.
    assert room.state()["rows"][-1]["id"] == 3


def test_a_link_works_as_people_paste_it(room):
    for link in (f"/join/{room.link[6:].upper()}", f"{room.link}.", f"{room.link}/"):
        page = urljoin(link, room.anyone.get(link).location)
        assert "Your name" in room.anyone.get(page).text
        assert room.anyone.post(link, json={"name": "Ana"}).status_code == 201

    assert "earlier class" in room.anyone.get("/join/é").text
    wrong = room.anyone.post("/join/abcdefgh", json={"name": "Ana"})
    assert refusal(wrong) == (404, "wrong_code")


@pytest.mark.parametrize("name", ["", "  ", "\u200d", "\u3164", "x" * 41, 7, "\ud800"])
def test_a_bad_name_is_refused(room, name):
    assert room.anyone.post(room.link, json={"name": name}).status_code == 400
    assert room.cells() == {}


@pytest.mark.parametrize(
    "change",
    [
        {"exercise": "3.2"},
        {"exercise": "03.2\n"},
        {"outcome": "x"},
        {"at": "2027-01-01"},
    ],
)
def test_a_bad_event_is_refused(room, change):
    body = {"events": [event("00.1", "passed") | change]}
    reply = room.join("Ana").post("/api/events", json=body)
    assert refusal(reply) == (400, "bad_request")
    assert next(iter(change)) in reply.json["error"]["message"]


def test_what_is_too_large_or_too_deep_is_refused(room):
    ana = room.join("Ana")
    assert tell(ana, *["00.1 failed"] * 200).status_code == 200
    assert refusal(tell(ana, *["00.1 failed"] * 201)) == (413, "too_large")
    assert refusal(ana.post("/api/events", json="x" * 64_000)) == (413, "too_large")
    deep = ana.post("/api/events", data="[" * 60_000, mimetype="application/json")
    assert refusal(deep) == (400, "bad_request")


def test_a_learner_stores_no_more_than_report_reads(room):
    ana = room.join("Ana")
    for _ in range(limits.MAX_EVENTS_EACH // 200):
        assert tell(ana, *["00.10 failed"] * 200).status_code == 200
    assert refusal(tell(ana, "00.1 failed")) == (413, "too_many_events")
    assert progress.read_progress(room.folder / "learners/1").misses == {
        "00.10": 10_000
    }


def test_made_up_exercises_cannot_flood_the_board(room):
    ana = room.join("Ana")
    tell(ana, *[f"{50 + each // 10}.{each % 10} failed" for each in range(200)])
    assert refusal(tell(ana, "99.1 failed")) == (413, "too_many_exercises")
    assert sum(len(each["exercises"]) for each in room.state()["columns"]) == 6 + 60


def test_one_learners_loop_slows_nobody_else(room, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(limits, "monotonic", lambda: clock[0])
    ana = room.join("Ana")
    assert [tell(ana).status_code for _ in range(101)] == [200] * 100 + [429]
    assert tell(room.join("Ben")).status_code == 200

    clock[0] += int(tell(ana).headers["Retry-After"])
    assert [tell(ana).status_code for _ in range(6)] == [200] * 5 + [429]


def test_a_closed_door_or_a_full_room_keeps_out_only_newcomers(room, monkeypatch):
    ana = room.join("Ana")
    room.teacher.put("/board/door", json={"is_open": False})
    late = {"name": "Ben"}
    assert refusal(room.anyone.post(room.link, json=late)) == (403, "door_closed")
    assert not SmallRoom(room.folder.parent).state()["is_open"]

    room.teacher.put("/board/door", json={"is_open": True})
    monkeypatch.setattr("classroom.room.room.MAX_LEARNERS", 1)
    assert refusal(room.anyone.post(room.link, json=late)) == (403, "room_full")
    assert tell(ana, "00.1 passed").status_code == 200


def test_a_full_class_can_leave_and_join_again_but_not_for_ever(room, monkeypatch):
    monkeypatch.setattr("classroom.room.room.MAX_LEARNERS", 2)
    monkeypatch.setattr("classroom.room.room.MAX_ON_BOARD", 4)
    for _ in range(2):
        for learner in [room.join("Ana"), room.join("Ben")]:
            learner.delete("/api/me")

    once_more = room.anyone.post(room.link, json={"name": "Ana"})
    assert refusal(once_more) == (403, "room_full")
