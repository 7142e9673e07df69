"""Lesson 00's widgets: install the built-in model, add a key, and see your progress."""

import sys
from html import escape
from pathlib import Path
from subprocess import PIPE, STDOUT, Popen
from threading import Thread

import ipywidgets as ui

from coursekit import CoursekitError, settings
from coursekit.connection.saving import save_provider
from coursekit.course.display import table
from coursekit.course.widgets import Panel, button, on_enter
from coursekit.folder import lessons, progress
from coursekit.local import models

FIELDS = {
    "Azure OpenAI": [
        "AZURE_OPENAI_ENDPOINT",
        "AZURE_OPENAI_DEPLOYMENT",
        "AZURE_OPENAI_API_KEY",
    ],
    "OpenAI": ["OPENAI_MODEL", "OPENAI_API_KEY"],
    "Another server": ["OPENAI_BASE_URL", "OPENAI_MODEL", "OPENAI_API_KEY"],
}
LOOK = {
    "style": {"description_width": "16em"},
    "layout": {"width": "44em", "max_width": "98%"},
}


class InstallButton(Panel):
    def __init__(self) -> None:
        self.button = button("Install the built-in model", self.start, "max-content")
        self.status = ui.HTML(models.DOWNLOAD_SIZE)
        super().__init__([self.button, self.status])
        if sys.platform == "emscripten" or not models.obstacle():
            self.children = [ui.Label(models.obstacle() or "A model is installed.")]

    def start(self) -> None:
        if not self.button.disabled:  # a double click comes as two
            self.button.disabled, self.status.value = True, "Starting…"
            Thread(target=self.install, name="install", daemon=True).start()

    def install(self) -> None:
        command = [
            sys.executable,
            "-P",
            "-X",
            "utf8",
            "-m",
            "coursekit",
            "model",
            "install",
        ]
        text = (
            ""  # In a session of its own, so that interrupting a cell does not stop it.
        )
        job = Popen(
            command,
            stdout=PIPE,
            stderr=STDOUT,
            encoding="utf-8",
            start_new_session=True,
        )
        for line in filter(str.strip, job.stdout or []):
            text = line if "%|" in line else text + line  # a bar replaces all before it
            self.status.value = f"<pre>{escape(text)}</pre>"
        self.button.disabled = job.wait() == 0


class KeyForm(Panel):
    """Saves a provider's settings in `.env`, so that a key never stands in a notebook."""

    def __init__(self) -> None:
        self.provider = ui.ToggleButtons(options=list(FIELDS), value=saved_tab())
        self.fields, self.status = ui.VBox(), ui.HTML()
        back = button(
            "Go back to the recordings", lambda: self.choose("built-in", {}), "16em"
        )
        buttons = ui.HBox([button("Save", self.save, "8em"), back])
        super().__init__([self.provider, self.fields, buttons, self.status])
        self.provider.observe(lambda _: self.show_fields(), "value")
        self.show_fields()

    def show_fields(self) -> None:
        *names, key_name = FIELDS[self.provider.value]
        is_saved = self.provider.value in (
            saved_tab(),
            "Azure OpenAI",
        )  # The others share names.
        saved, self.key = settings.file_settings() if is_saved else {}, ""
        hint = "Saved. Leave this empty to keep it." if key_name in saved else ""
        boxes = [
            ui.Text(saved.get(name, ""), description=name, **LOOK) for name in names
        ]
        key_box = ui.Password(description=key_name, placeholder=hint, **LOOK)
        key_box.observe(lambda _: self.take_key(key_box), "value")
        self.fields.children = [*boxes, key_box]
        for box in self.fields.children:
            on_enter(box, self.save)

    def take_key(self, box: ui.Password) -> None:
        """A notebook can store its widgets' values, so the key leaves its box at once."""
        if box.value:
            self.key, box.value, box.placeholder = (
                box.value,
                "",
                "Key received. Now save it.",
            )

    def save(self) -> None:
        *boxes, key_box = self.fields.children
        typed = {box.description: box.value for box in boxes}
        if empty := [
            name for name, value in typed.items() if not settings.is_filled(value)
        ]:
            self.status.value = f"Fill in {' and '.join(empty)}."
        else:
            kind = "azure" if self.provider.value == "Azure OpenAI" else "openai"
            self.choose(kind, typed | {key_box.description: self.key})

    def choose(self, kind: str, typed: dict[str, str]) -> None:
        try:
            self.status.value = escape(save_provider(kind, typed))
            self.show_fields()
        except (CoursekitError, OSError) as error:
            self.status.value = escape(str(error))


def saved_tab() -> str:
    saved = settings.file_settings()
    if (
        saved.keys().isdisjoint(FIELDS["OpenAI"])
        or saved.get("COURSEKIT_PROVIDER") == "azure"
    ):
        return "Azure OpenAI"
    return (
        "Another server"
        if saved.keys() & {"OPENAI_BASE_URL", "OPENAI_API_BASE"}
        else "OpenAI"
    )


class ProgressTable(Panel):
    def __init__(self) -> None:
        self.page = ui.HTML().add_class("jp-RenderedHTMLCommon")
        super().__init__([self.page, button("Refresh", self.refresh, "8em")])
        self.refresh()

    def refresh(self) -> None:
        done, rows = progress.read_progress(Path.cwd()), []
        for lesson in lessons.lesson_files():
            row = {
                f"Exercise {n}": done.state(f"{lesson.name[:2]}.{n}") for n in (1, 2, 3)
            }
            rows.append({"Lesson": lesson.stem.replace("-", " "), **row})
        self.page.value = table(rows).html + done.fault
