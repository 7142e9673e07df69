"""The browser edition with no model, with a provider, and with a room's server."""

import threading

import pytest
from playwright.sync_api import expect

from coursekit.folder.lessons import lesson_named
from coursekit.local import models
from coursekit.local.server import Engine, Server
from tests.local.tiny import make_model
from tests.loopback import serving

KEY = "secret-0123456789abcdef"
ANY_SITE = {"Access-Control-Allow-Origin": "*"}
ASK = """
from coursekit import Agent, connect
try:
    print(Agent(*connect()).ask("Hello").text)
except Exception as error:
    print(error)
"""


def provider(handler):
    """Allow few headers, as Ollama does. Refuse a key with no CORS, as OpenAI does."""
    if handler.command == "OPTIONS":
        allowed = {"Access-Control-Allow-Headers": "authorization, content-type"}
        handler.reply(200, headers=ANY_SITE | allowed)
    elif handler.headers["Authorization"] == f"Bearer {KEY}":
        message = {"role": "assistant", "content": "right key"}
        choice = {"message": message, "finish_reason": "stop"}
        handler.reply(200, {"choices": [choice]}, headers=ANY_SITE)
    else:
        handler.reply(401, {"error": {"message": "Incorrect API key"}})


def wikipedia(handler):
    """Let a page read the reply only if it asks with `origin=*`, as Wikipedia does."""
    headers = ANY_SITE if "origin=%2A" in handler.path else {}
    handler.reply(200, {"query": {"search": [{"title": "Ada"}]}}, headers=headers)


def choose_server(lab, address):
    lab.run(lesson_named("00"))
    form = lab.output("KeyForm()")
    form.get_by_text("Another server").click()
    for name, value in {
        "BASE_URL": f"{address}/v1",
        "MODEL": "any",
        "API_KEY": KEY,
    }.items():
        form.get_by_label(f"OPENAI_{name}").fill(value)
        lab.page.keyboard.press("Tab")
    expect(form.get_by_placeholder("Key received")).to_be_visible()
    form.get_by_role("button", name="Save").click()
    expect(form.get_by_placeholder("Saved")).to_be_visible()


@pytest.fixture
def back_to_recordings(lab):
    yield
    lab.execute("import os; os.remove(os.environ['COURSEKIT_ENV_FILE'])")


def test_with_no_recording_the_remedy_is_one_that_a_browser_has(lab):
    message = lab.execute(ASK).partition("This request has no recording. ")[2]
    assert message.startswith("The built-in model does not run in a browser. To use")
    assert "Or " not in message


def test_wikipedia_lets_the_page_read_its_reply(lab):
    with serving(wikipedia) as server:
        printed = lab.execute(f"""
from unittest.mock import patch
from coursekit.tools import search_web, services
address = "{server.url}/"
known = {{address: services.SERVICES[services.WIKIPEDIA_URL]}}
with patch.multiple(services, WIKIPEDIA_URL=address, SERVICES=known):
    print(search_web("Ada Lovelace"))
""")
    assert "'title': 'Ada'" in printed


@pytest.mark.usefixtures("back_to_recordings")
def test_a_key_from_the_form_is_kept_but_not_in_the_zip(lab, tmp_path):
    with serving(provider) as server:
        choose_server(lab, server.url)
        lab.reload()
        assert "right key" in lab.execute(ASK)

        lab.execute("""
from pathlib import Path
saved = Path("/drive/.env")
saved.write_text(saved.read_text().replace("secret-", "wrong-"))
""")
        assert "or it refused the key" in lab.execute(ASK)

    files = [file for file in lab.download(tmp_path).rglob("*") if file.is_file()]
    assert not [file for file in files if KEY[-16:].encode() in file.read_bytes()]
    assert not (tmp_path / ".env").exists()
    expect(lab.dialog).to_contain_text(".env, since it may hold a key")
    lab.choose("Go on")


@pytest.mark.usefixtures("back_to_recordings")
def test_an_instructors_server_answers_this_site(lab, site, tmp_path):
    engine = Engine(make_model(tmp_path / models.BUILT_IN_FILE))
    with Server(engine, ("127.0.0.1", 0), KEY, 12, [site.url]) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        choose_server(lab, f"http://127.0.0.1:{server.server_address[1]}")
        printed = lab.execute("""
client, model = connect()
ask = dict(model=model, messages=[{"role": "user", "content": "Hi"}], max_tokens=5)
print(client.chat.completions.create(**ask).choices[0].finish_reason)
chunks = list(client.chat.completions.create(**ask, stream=True))
print(chunks[-1].choices[0].finish_reason)
""")
        server.shutdown()
    assert set(printed.split()[-2:]) <= {"stop", "length"} and "Replayed" not in printed
