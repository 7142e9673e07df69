"""The join page and the board, in Chromium."""

import httpx2
import pytest
from playwright.sync_api import expect

from classroom.tests.real_room import event, running_room, small_site

MARKUP = "<img src=x onerror=alert(1)>"
PHONE = {"width": 360, "height": 740}
PROJECTOR = {"width": 1280, "height": 720}
OVERFLOW = (
    "box => [box.scrollWidth - box.clientWidth, box.scrollHeight - box.clientHeight]"
)


@pytest.fixture
def site(tmp_path):
    return small_site(tmp_path / "site", lessons=19)


@pytest.fixture
def room(site, tmp_path):
    with running_room(site, tmp_path / "room") as running:
        yield running


def seat(room, name, *events):
    token = httpx2.post(room.link, json={"name": name}).json()["token"]
    headers = {"Authorization": f"Bearer {token}"}
    httpx2.post(f"{room.base}/api/events", json={"events": events}, headers=headers)


def join(page, room, name):
    page.goto(room.link)
    page.get_by_label("Your name").fill(name)
    page.get_by_role("button", name="Join").click()


def test_a_learner_joins_comes_back_and_leaves_on_a_phone(browser, room):
    with browser.new_page(viewport=PHONE) as page:
        join(page, room, "?")
        expect(page.get_by_role("alert")).to_contain_text("at least one letter")
        assert page.locator("html").evaluate(OVERFLOW)[0] == 0

        join(page, room, "Ana")
        expect(page.get_by_text("The first lesson")).to_be_visible()
        stored = page.evaluate("JSON.parse(localStorage['coursekit-room:/'])")

        page.goto(room.link)
        expect(page.get_by_role("link", name="Go on as Ana")).to_be_visible()
        page.get_by_role("button", name="Leave").click()
        expect(page.get_by_role("status")).to_contain_text("You have left")
        assert page.evaluate("localStorage.length") == 0
        headers = {"Authorization": f"Bearer {stored['token']}"}
        assert httpx2.get(f"{room.base}/api/me", headers=headers).status_code == 401

        join(page, room, "Ana")
        expect(page.get_by_text("so you are Ana (2) here")).to_be_visible()

        page.goto(f"{room.base}/board/")
        expect(page.get_by_role("alert")).to_contain_text("private link")
        assert "Ana" not in page.content()


def test_a_teacher_runs_the_board_on_a_projector(browser, room):
    with browser.new_page(viewport=PROJECTOR) as page:
        page.goto(room.board_link)
        expect(page.get_by_text("Nobody needs help now")).to_be_visible()
        readable = "[location.href, document.cookie, localStorage, sessionStorage]"
        assert room.secret not in page.evaluate(f"JSON.stringify({readable})")

        seat(
            room,
            MARKUP,
            *[event("03.2", "failed", f"2027-01-01T10:00:0{n}Z") for n in range(3)],
        )
        for number in range(24):
            seat(room, f"Sam {number}", event("00.1", "passed"), event("00.1", "hint"))
        expect(page.locator("#need-help")).to_have_text(f"{MARKUP} 03.2 3 tries")
        expect(page.locator("#hardest")).to_have_text("03.2: 1 person")
        expect(page.get_by_role("cell", name="✓ h")).to_have_count(24)
        assert page.locator(".grid").evaluate(OVERFLOW) == [0, 0]

        page.get_by_role("button", name="Sam 22").click()
        page.keyboard.press("Escape")
        page.get_by_label("Hide names").check()
        assert "Sam" not in page.locator("body").inner_text()
        page.reload()
        expect(page.locator("#need-help")).to_contain_text("Learner 1 ")
        assert "Sam" not in page.content() and "onerror" not in page.content()

        page.get_by_role("button", name="Budget: none").click()
        page.get_by_label("the whole class").fill("2M")
        page.get_by_label("each learner").fill("100k")
        page.keyboard.press("Enter")
        expect(page.get_by_text("0 / 100K")).to_have_count(25)

        page.get_by_role("button", name="Close the door").click()
        page.get_by_role("button", name="Join link").click()
        expect(page.get_by_text(room.link)).to_be_visible()
        expect(page.get_by_text("The door is closed")).to_be_visible()
        page.locator("#qr").evaluate("picture => picture.decode()")
        page.keyboard.press("Escape")

        page.get_by_role("button", name="Door closed").click()
        expect(page.get_by_role("button", name="Close the door")).to_be_visible()
        for number in range(30):
            seat(room, f"Ahead {number}", event("17.1", "passed"))
        page.get_by_label("All lessons").check()
        expect(page.get_by_role("columnheader", name="17.1")).to_be_in_viewport()
