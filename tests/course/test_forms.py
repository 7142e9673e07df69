import asyncio
import json
import os
import sys
import threading

import ipywidgets
import pytest

from coursekit import connect, settings
from coursekit.course import forms
from coursekit.course.forms import InstallButton, KeyForm
from coursekit.local import models

KEY, URL = "a-secret", "http://127.0.0.1:9/v1"


@pytest.fixture
def form(tmp_path, monkeypatch):
    monkeypatch.setenv("COURSEKIT_ENV_FILE", str(tmp_path / ".env"))
    monkeypatch.delenv("COURSEKIT_PROVIDER")
    return KeyForm()


def fill_in(form, provider, *values):
    form.provider.value = provider
    for field, value in zip(form.fields.children, values, strict=True):
        field.value = value


def test_a_key_is_never_in_the_widgets_state_and_stays_with_its_tab(form):
    fill_in(form, "OpenAI", "a-model", KEY)
    assert KEY not in json.dumps(ipywidgets.Widget.get_manager_state())
    fill_in(form, "Another server", URL, "a-model", "")
    form.save()
    assert connect()[0].api_key == "no-key"


def test_saving_twice_keeps_the_key_and_the_form_opens_on_what_is_saved(form):
    fill_in(form, "Another server", URL, "a-model", KEY)
    form.save()
    form.save()
    again = KeyForm()
    assert again.provider.value == "Another server"
    assert [box.value for box in again.fields.children] == [URL, "a-model", ""]
    again.save()
    assert connect()[0].api_key == KEY


def test_the_form_opens_on_a_key_that_lacks_its_model(form):
    settings.own_file().write_text(f"OPENAI_API_KEY={KEY}")
    again = KeyForm()
    assert (
        again.provider.value == "OpenAI"
        and "Saved" in again.fields.children[-1].placeholder
    )


def test_enter_saves_the_text_that_comes_after_it(form):
    async def press_enter():
        fill_in(form, "OpenAI", "a-model", "")
        key_box = form.fields.children[-1]
        key_box.comm.handle_msg({"content": {"data": ENTER}, "buffers": []})
        key_box.value = KEY
        await asyncio.sleep(0.4)

    ENTER = {"method": "custom", "content": {"event": "submit"}}
    asyncio.run(press_enter())
    assert connect()[0].api_key == KEY


def test_one_button_goes_back_to_the_recordings_and_save_comes_back(form):
    fill_in(form, "OpenAI", "a-model", KEY)
    form.save()
    form.buttons.children[1].click()
    assert "Recordings" in form.who_answers.value
    assert connect()[1] == "SmolLM3-3B"
    form.save()
    assert "OpenAI will answer with a-model" in form.who_answers.value
    assert connect()[0].api_key == KEY


@pytest.mark.parametrize(
    ("edit", "key"),
    [
        (lambda dots: dots + "-half", "first-half"),
        (lambda dots: dots[:2] + "-+-" + dots[3:], "fi-+-st"),
        (lambda dots: "pasted-over-it", "pasted-over-it"),
    ],
)
def test_a_key_can_be_edited_in_its_box(form, edit, key):
    fill_in(form, "OpenAI", "a-model", "first")
    form.key_box.value = edit(form.key_box.value)
    assert set(form.key_box.value).isdisjoint(key)
    form.save()
    assert settings.file_settings()["OPENAI_API_KEY"] == key


def test_the_form_says_before_it_saves_whether_the_key_will_follow(form):
    fill_in(form, "Another server", "http://127.0.0.1:9", "a-model", KEY)
    form.save()
    address = form.boxes[0]

    address.value = "http://127.0.0.1:10"
    assert "will not follow" in form.warning.value and not form.key_box.placeholder

    address.value = URL
    assert not form.warning.value and "keep it" in form.key_box.placeholder
    form.save()
    assert connect()[0].api_key == KEY

    form.provider.value = "OpenAI"
    assert "will not follow" in form.warning.value


@pytest.mark.parametrize("name", ["OPENAI_BASE_URL", "OPENAI_API_BASE"])
def test_each_tab_shows_what_is_saved(form, name):
    settings.own_file().write_text(f"{name}={URL}\nOPENAI_MODEL=a-model\n")
    fill_in(form, "Azure OpenAI", "https://x.example", "mine", KEY)
    form.save()

    shown = {}
    for tab in ["OpenAI", "Another server", "Azure OpenAI"]:
        form.provider.value = tab
        shown[tab] = [box.value for box in form.boxes]
    assert shown == {
        "OpenAI": [""],
        "Another server": [URL, "a-model"],
        "Azure OpenAI": ["https://x.example", "mine"],
    }


def test_another_servers_key_is_not_saved_for_openai(form):
    fill_in(form, "Another server", "", "a-model", KEY)
    form.save()
    assert "OPENAI_BASE_URL" in form.status.value and not settings.file_settings()


def test_a_browser_has_no_install_button(monkeypatch):
    monkeypatch.setattr("sys.platform", "emscripten")
    [label] = InstallButton().children
    assert "browser" in label.value


def test_a_failed_install_says_why_and_can_be_tried_again(tmp_path, monkeypatch):
    (tmp_path / "a file").touch()
    monkeypatch.setenv("COURSEKIT_HOME", str(tmp_path / "a file"))
    panel = InstallButton()
    panel.button.click()
    for thread in threading.enumerate():
        if thread.name == "install":
            thread.join()
    assert "Error:" in panel.status.value and "Traceback" not in panel.status.value
    assert not panel.button.disabled


def test_an_install_runs_apart_and_shows_its_latest_bar(monkeypatch):
    program = (
        "import os\n"
        r"print('Fetching\n 1%|#\r99%|####\n<done>', os.getppid(), end='.')"
    )
    monkeypatch.setattr(forms, "COURSEKIT", [sys.executable, "-c", program])
    panel = InstallButton()
    monkeypatch.setattr(models, "obstacle", lambda: None)
    panel.install()

    assert panel.status.value.startswith("<pre>99%|####\n&lt;done&gt; ")
    assert f" {os.getpid()}." not in panel.status.value
    assert panel.button.disabled
