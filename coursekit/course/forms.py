"""Lesson 00's widgets: install the built-in model, add a key, and see your progress."""

import sys
import time
from dataclasses import dataclass
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

import ipywidgets as ui

from coursekit import CoursekitError, settings
from coursekit.connection import choosing, providers, saving
from coursekit.connection.providers import Values
from coursekit.connection.room import joining
from coursekit.course.controls import Panel, button, on_enter
from coursekit.course.display import table
from coursekit.course.room_form import RoomForm
from coursekit.folder import progress
from coursekit.local import models

# With -P, no file of the learner's can stand in for a module.
COURSEKIT = [sys.executable, "-P", "-u", "-X", "utf8", "-m", "coursekit"]

# A box stands under its label, so that both fit a phone.
BOX_STYLE = """<style>
.key-form .widget-text {flex-direction: column; align-items: stretch; height: auto}
.key-form .widget-text {width: 36em; max-width: 97%}
.key-form .widget-text .widget-label {width: auto; text-align: left}
.key-form .widget-html-content {overflow-wrap: anywhere; line-height: 1.5}
</style>"""
ROOM_HEADING = "<hr><b>In a class: your teacher's room</b>"
FIRST_STAND_IN = 0xE000  # From here on, Unicode's characters are for private use.


class InstallButton(Panel):
    """Installs the built-in model, and shows how far that has got."""

    def __init__(self) -> None:
        self.button = button("Install the built-in model", self.start, "max-content")
        self.status = ui.HTML(models.DOWNLOAD_SIZE)
        super().__init__([self.button, self.status])

        obstacle = models.obstacle()
        if settings.in_browser() or not obstacle:
            self.children = [ui.Label(obstacle or "A model is installed.")]

    def start(self) -> None:
        if self.button.disabled:  # A double click comes as two.
            return
        self.button.disabled = True
        self.status.value = "Starting…"
        Thread(target=self.install, name="install", daemon=True).start()

    def install(self) -> None:
        """Run the install apart from the kernel, so that a restart does not stop it."""
        from coursekit.local import detached  # A browser has no processes.

        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            log = Path(folder, "install.log")
            pid = detached.start([*COURSEKIT, "model", "install"], log)
            while detached.is_running(pid):
                self.show(log)
                time.sleep(0.5)
            self.show(log)
        self.button.disabled = not models.obstacle()

    def show(self, log: Path) -> None:
        """Show the log from its latest progress bar on."""
        shown: list[str] = []
        for line in log.read_text("utf-8", errors="replace").splitlines():
            if "%|" in line:
                shown.clear()
            if line.strip():
                shown.append(line)
        if shown:
            text = escape("\n".join(shown))
            self.status.value = f"<pre>{text}</pre>"


class KeyBox(ui.Password):  # type: ignore[misc]
    """A password box whose `value` never keeps the key. Read `key` for that.

    A notebook can store its widgets' values. So as soon as the kernel hears of a typed
    character, a meaningless one takes its place. The box shows the same dots, and the
    learner can go on typing, deleting or pasting anywhere among them.
    """

    value: str

    def __init__(self, description: str) -> None:
        super().__init__(description=description)
        self.typed: dict[str, str] = {}  # each stand-in, and what it stands for
        self.observe(lambda _: self.conceal(), "value")

    @property
    def key(self) -> str:
        return "".join(self.typed[stand_in] for stand_in in self.value)

    def conceal(self) -> None:
        self.value = "".join(self.stand_in_for(typed) for typed in self.value)

    def stand_in_for(self, character: str) -> str:
        if character in self.typed:  # It is a stand-in already.
            return character
        stand_in = chr(FIRST_STAND_IN + len(self.typed))
        self.typed[stand_in] = character
        return stand_in


@dataclass(frozen=True)
class Tab:
    kind: str
    names: tuple[str, ...]  # of the settings that it asks for, beside the key


TABS = {
    "Azure OpenAI": Tab("azure", ("AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_DEPLOYMENT")),
    "OpenAI": Tab("openai", ("OPENAI_MODEL",)),
    "Another server": Tab("openai", ("OPENAI_BASE_URL", "OPENAI_MODEL")),
}


class KeyForm(Panel):
    """Saves a provider's settings in `.env`, so that no key stands in a notebook.

    Under that, it joins a teacher's room.
    """

    def __init__(self) -> None:
        self.who_answers = ui.HTML()
        self.provider = ui.ToggleButtons(options=list(TABS), value=first_tab())
        self.fields = ui.VBox()
        self.warning = ui.HTML()
        self.status = ui.HTML()
        self.buttons = ui.Box(
            [
                button("Save", self.save, "8em"),
                button("Go back to the recordings", self.go_back, "16em"),
            ],
            layout={"flex_flow": "wrap"},
        )
        self.room = RoomForm(on_change=self.show_who_answers)
        parts = [self.who_answers, self.provider, self.fields, self.warning]
        parts += [self.buttons, self.status, ui.HTML(ROOM_HEADING), self.room]
        super().__init__([*parts, ui.HTML(BOX_STYLE)])
        self.add_class("key-form")

        self.provider.observe(lambda _: self.change_tab(), "value")
        self.room.act(joining.glance)
        self.show_saved()

    @property
    def tab(self) -> Tab:
        return TABS[self.provider.value]

    def change_tab(self) -> None:
        self.status.value = ""
        self.show_saved()

    def show_who_answers(self) -> None:
        self.who_answers.value = f"<b>Now:</b> {escape(who_answers())}"

    def show_saved(self) -> None:
        """Show who answers now, and fresh boxes with what is saved for this tab."""
        self.show_who_answers()
        self.saved = providers.settings_of(self.tab.kind, settings.file_settings())
        shown = shown_on(self.provider.value, self.saved)

        self.boxes = [
            ui.Text(shown.get(name, ""), description=name) for name in self.tab.names
        ]
        self.key_box = KeyBox(providers.KEY[self.tab.kind])
        self.fields.children = [*self.boxes, self.key_box]
        for box in self.fields.children:
            on_enter(box, self.save)
            box.observe(lambda _: self.say_what_becomes_of_the_key(), "value")

        # An address is heard as it is typed, so that a warning comes before Save.
        for box in self.boxes:
            box.continuous_update = True
        self.key_box.continuous_update = False
        self.say_what_becomes_of_the_key()

    def typed(self) -> Values:
        """Give the settings that the boxes fill in."""
        values = {box.description: box.value for box in self.boxes}
        values[self.key_box.description] = self.key_box.key
        return providers.settings_of(self.tab.kind, values)

    def say_what_becomes_of_the_key(self) -> None:
        kind = self.tab.kind
        typed = self.typed()
        has_address = (
            providers.ADDRESS[kind] in typed or self.provider.value == "OpenAI"
        )
        stays = has_address and saving.is_same_server(kind, self.saved, typed)

        hint = ""
        warning = ""
        if providers.KEY[kind] in typed:
            hint = "Key received."
        elif providers.KEY[kind] in self.saved and stays:
            hint = "Saved. Leave this empty to keep it."
        elif providers.KEY[kind] in self.saved:
            warning = (
                "The saved key belongs to another server, and will not follow to "
                "this one. If this one needs a key, type it in."
            )
        self.key_box.placeholder = hint
        self.warning.value = warning

    def save(self) -> None:
        typed = self.typed()
        empty = [name for name in self.tab.names if name not in typed]
        if empty:
            self.status.value = f"Fill in {' and '.join(empty)}."
            return
        self.choose(self.tab.kind, typed)

    def go_back(self) -> None:
        seat = joining.current_seat()
        if seat and seat.model:  # `.env` stays as it is, for when the learner leaves.
            self.room.act(lambda: joining.choose_answerer("recordings"))
            self.status.value = f"You are still in the room. {saving.RUN_AGAIN}"
        else:
            self.choose("built-in", {})

    def choose(self, kind: str, typed: Values) -> None:
        try:
            report = saving.save_provider(kind, typed)
            if kind in providers.HOSTED:
                self.room.act(lambda: joining.choose_answerer("own"))
            self.show_saved()
        except CoursekitError as error:
            report = str(error)
        self.status.value = escape(report)


def who_answers() -> str:
    """Give the line that `connect()` would print, or the error that it would raise."""
    try:
        return choosing.introduce(choosing.choose_for_learner())
    except CoursekitError as error:
        return str(error)


def first_tab() -> str:
    """Give the tab of the saved provider."""
    saved = settings.file_settings()
    values = providers.settings_of("openai", saved)
    if not values or saved.get(choosing.CHOICE, "").lower() == "azure":
        return "Azure OpenAI"
    return "Another server" if providers.is_another_server(values) else "OpenAI"


def shown_on(tab: str, saved: Values) -> Values:
    """Give the saved settings that belong on a tab. Two tabs share their names."""
    if tab == "Azure OpenAI":
        return saved
    if providers.is_another_server(saved) != (tab == "Another server"):
        return {}
    return {"OPENAI_BASE_URL": saved.get(providers.OLDER_ADDRESS, ""), **saved}


class ProgressTable(Panel):
    """Shows which exercises the learner has passed."""

    def __init__(self) -> None:
        self.page = ui.HTML().add_class("jp-RenderedHTMLCommon")
        super().__init__([self.page, button("Refresh", self.refresh, "8em")])
        self.refresh()

    def refresh(self) -> None:
        done = progress.read_progress(Path.cwd())
        self.page.value = table(progress.as_rows(done)).html + done.fault
