"""Lesson 00's form in a real JupyterLab, in Chromium."""

import json
import time

import nbformat
import pytest
from dotenv import dotenv_values
from playwright.sync_api import expect

from classroom.tests.real_lab import jupyterlab

CELL = "from coursekit.course.forms import KeyForm\n\nKeyForm()"
ADDRESS = "http://127.0.0.1:9"  # It is only saved, and never asked.
PREFERENCES = {
    "@jupyter-widgets/jupyterlab-manager/plugin": {"saveState": True},
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false"},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("form")


@pytest.fixture(scope="module")
def lab(folder, tmp_path_factory):
    """A JupyterLab that stores its widgets' state in the notebook."""
    own = tmp_path_factory.mktemp("jupyter")
    for plugin, values in PREFERENCES.items():
        file = own / "lab/user-settings" / f"{plugin}.jupyterlab-settings"
        file.parent.mkdir(parents=True)
        file.write_text(json.dumps(values))

    settings = {"COURSEKIT_ENV_FILE": str(folder / ".env"), "COURSEKIT_PROVIDER": ""}
    with jupyterlab(folder, own, **settings) as server:
        yield server


@pytest.fixture
def notebook(folder, request):
    (folder / ".env").write_text(
        f"OPENAI_BASE_URL={ADDRESS}\nOPENAI_MODEL=small\nOPENAI_API_KEY=the-saved-key\n"
    )
    kernel = {"name": "python3", "display_name": "Python 3"}
    cells = [nbformat.v4.new_code_cell(CELL)]
    file = folder / f"{request.node.name}.ipynb"
    nbformat.write(
        nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), file
    )
    return file


@pytest.fixture
def form(browser, lab, notebook):
    page = browser.new_page(viewport={"width": 1200, "height": 1000})
    page.goto(f"{lab['url']}lab/tree/{notebook.name}?token={lab['token']}&reset")
    expect(page.get_by_text("| Idle")).to_be_visible()
    page.locator(".jp-CodeCell .cm-content").click()
    page.keyboard.press("Control+Enter")

    form = page.locator(".key-form")
    expect(form).to_contain_text("The server at 127.0.0.1:9 will answer with small")
    yield form
    page.close()


def saved_key(folder):
    return dotenv_values(folder / ".env")["OPENAI_API_KEY"]


def stored_text(page, notebook):
    """Save the notebook with its widgets' state, and give its text."""
    page.locator("[data-command='docmanager:save']").first.click()
    deadline = time.monotonic() + 90
    while "PasswordModel" not in notebook.read_text("utf-8"):
        assert time.monotonic() < deadline, "the widgets' state was never stored"
        page.wait_for_timeout(200)
    return notebook.read_text("utf-8")


def test_a_key_typed_in_two_goes_is_saved_whole_and_not_stored(form, folder, notebook):
    box = form.get_by_label("OPENAI_API_KEY")
    box.press_sequentially("first-partX")
    form.get_by_label("OPENAI_MODEL").click()
    expect(box).not_to_have_value("first-partX")
    assert "first-part" not in stored_text(form.page, notebook)

    box.click()
    box.press("End")
    box.press("Backspace")
    box.press_sequentially("-second-part\n")
    expect(form).to_contain_text("Saved in")
    assert saved_key(folder) == "first-part-second-part"


def test_a_key_stays_with_its_server(form, folder):
    address = form.get_by_label("OPENAI_BASE_URL")
    address.fill(f"{ADDRESS}/v1")
    form.get_by_role("button", name="Save").click()
    expect(form).to_contain_text("Saved in")
    assert saved_key(folder) == "the-saved-key"

    address.fill("http://localhost:9/v1")  # The cursor is still in the box.
    expect(form).to_contain_text("will not follow")
    expect(form.get_by_placeholder("Leave this empty")).to_have_count(0)
    form.get_by_role("button", name="Save").click()
    expect(form).to_contain_text("The server at localhost:9 will answer")
    assert saved_key(folder) == ""

    form.get_by_role("button", name="Go back to the recordings").click()
    expect(form).to_contain_text("Now: Recordings")


def test_it_fits_a_phone(form):
    form.page.set_viewport_size({"width": 390, "height": 900})
    form.page.keyboard.press("Control+b")  # This hides the list of files.
    form.get_by_text("Azure OpenAI").click()
    box = form.get_by_label("AZURE_OPENAI_DEPLOYMENT")
    box.click()

    assert box.bounding_box()["width"] > 180
    too_wide = (
        "all => all.filter(part => part.scrollWidth > part.clientWidth + 1).length"
    )
    assert form.locator("div, label, button").evaluate_all(too_wide) == 0
