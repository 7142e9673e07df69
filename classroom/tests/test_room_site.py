"""How the room serves the site's files."""

import gzip
import mimetypes

import pytest

from classroom.tests.small_room import SmallRoom

GZIP = {"Accept-Encoding": "gzip"}


@pytest.fixture
def room(tmp_path):
    return SmallRoom(tmp_path)


def add(room, path, text="content"):
    file = room.site / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("a.mjs", "text/javascript"),
        ("a.js", "text/javascript"),
        ("a.wasm", "application/wasm"),
    ],
)
def test_a_type_does_not_come_from_the_system(room, monkeypatch, name, kind):
    monkeypatch.setattr(mimetypes, "guess_type", lambda *_: ("text/plain", None))
    add(room, name)
    assert room.anyone.get(name).mimetype == kind
    assert room.anyone.get(name, headers=GZIP).mimetype == kind


def test_each_build_of_a_file_is_compressed_once(room, monkeypatch):
    packed = []
    compress = gzip.compress

    def counting(content, **options):
        packed.append(content)
        return compress(content, **options)

    monkeypatch.setattr(gzip, "compress", counting)
    for text in ("first", "second build"):
        add(room, "a.js", text)
        for _ in range(2):
            reply = room.anyone.get("/a.js", headers=GZIP)
            assert gzip.decompress(reply.data) == text.encode()
        assert room.anyone.get("/a.js").text == text
    assert packed == [b"first", b"second build"]


def test_a_browser_keeps_what_cannot_change_and_asks_about_a_page(room):
    add(room, "run/8c1f00d2e4b5a6978c1f.js")
    assert room.anyone.get("/run/8c1f00d2e4b5a6978c1f.js").cache_control.max_age > 10**7

    page = room.anyone.get("/")
    assert page.cache_control.no_cache
    known = {"If-None-Match": page.headers["ETag"]}
    assert room.anyone.get("/", headers=known).status_code == 304
    add(room, "index.html", "A new build")
    assert room.anyone.get("/", headers=known).text == "A new build"


def test_a_browser_keeps_pythons_files_only_if_their_folder_names_its_contents(room):
    def seconds(path):
        add(room, path)
        return room.anyone.get(path).cache_control.max_age

    assert seconds("run/pyodide-8c1f00d2e4b5a697/pyodide.asm.wasm") > 10**7
    assert seconds("run/pyodide-8c1f00d2e4b5a697/lock-00d2e4b5a6978c1f.json") > 10**7
    assert seconds("run/pyodide-314.0.6/python_stdlib.zip") == 600
    assert seconds("_downloads/8c1f00d2e4b5a6978c1f00d2e4b5a697/agent.py") == 600


@pytest.mark.parametrize(
    "path",
    [
        ".env",
        ".git/config",
        "../room/room.json",
        "%2e%2e/room/room.json",
        "link/room.json",
    ]
    + ["run/", "a%00b", "x" * 5000, "room/board.html", "room/..%2fapp.js"],
    ids=lambda path: path[:30],
)
def test_nothing_hidden_or_outside_is_served(room, path):
    for name in (".env", ".git/config", "run/a.js"):
        add(room, name)
    (room.site / "link").symlink_to(room.folder)
    assert room.anyone.get(f"/{path}").status_code == 404


def test_a_missing_file_is_a_page_in_a_browser_and_json_in_a_program(room):
    page = room.anyone.get("/jion", headers={"Accept": "text/html,*/*;q=0.8"})
    assert (page.status_code, page.mimetype) == (404, "text/html")
    assert room.anyone.get("/jion").json["error"]["code"] == "not_found"


def test_the_docs_sample_settings_are_served(room):
    add(room, "_downloads/.env.example")
    assert room.anyone.get("/_downloads/.env.example").status_code == 200


def test_a_redirect_keeps_a_proxys_sub_path(room):
    add(room, "run/lab/index.html")
    assert room.anyone.get("/run/lab?path=a").location == "./lab/?path=a"
    assert room.anyone.get("/run/lab/").text == "content"
    assert room.anyone.get("/board").location == "board/"
