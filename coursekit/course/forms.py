"""Lesson 00's widgets: install the built-in model, add a key, and see your progress."""

import subprocess
import sys
import threading
from html import escape
from pathlib import Path

import ipywidgets as ui

from coursekit.connection import save_settings
from coursekit.course.display import table
from coursekit.course.turn import button
from coursekit.course.widgets import Panel
from coursekit.errors import CoursekitError
from coursekit.folder.lessons import lesson_files
from coursekit.folder.progress import FILE, Progress, read_progress
from coursekit.local import models
from coursekit.notices import collect

FIELDS = {
    "Azure OpenAI": ["AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_DEPLOYMENT", "AZURE_OPENAI_API_KEY"],
    "OpenAI": ["OPENAI_MODEL", "OPENAI_API_KEY"],
    "Another server": ["OPENAI_BASE_URL", "OPENAI_MODEL", "OPENAI_API_KEY"],
}


class InstallButton(Panel):
    """Runs `coursekit model install` beside the kernel, so the lesson can go on meanwhile."""

    def __init__(self) -> None:
        self.button = button("Install the built-in model", self.start, "max-content")
        self.status = ui.HTML(models.DOWNLOAD_SIZE)
        super().__init__([self.button, self.status])
        if models.obstacle() is None:
            self.status.value = escape(f"{models.current().name} is installed already.")
            self.button.disabled = True

    def start(self) -> None:
        self.button.disabled = True
        self.status.value = "Starting…"
        self.worker = threading.Thread(target=self.install, daemon=True)
        self.worker.start()

    def install(self) -> None:
        command = [sys.executable, "-P", "-X", "utf8", "-m", "coursekit", "model", "install"]
        lines: list[str] = []
        with subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            start_new_session=True,  # interrupting a cell must not stop it
        ) as process:
            for line in filter(str.strip, process.stdout or []):
                is_progress = "%|" in line  # a bar replaces all before it; other lines add up
                lines = [line] if is_progress else [*lines, line]
                self.status.value = f"<pre>{escape(''.join(lines))}</pre>"
        self.button.disabled = process.returncode == 0


class KeyForm(Panel):
    """Saves a provider's settings in `.env`, so that a key never stands in a notebook."""

    def __init__(self) -> None:
        self.provider = ui.ToggleButtons(options=list(FIELDS))
        self.fields, self.status = ui.VBox(), ui.HTML()
        super().__init__(
            [self.provider, self.fields, button("Save", self.save, "8em"), self.status]
        )
        self.provider.observe(lambda _: self.show_fields(), "value")
        self.show_fields()

    def show_fields(self) -> None:
        look = {"style": {"description_width": "16em"}, "layout": {"width": "44em"}}
        self.fields.children = [
            (ui.Password if name.endswith("KEY") else ui.Text)(description=name, **look)
            for name in FIELDS[self.provider.value]
        ]

    def save(self) -> None:
        values = {field.description: field.value for field in self.fields.children}
        try:
            if self.provider.value == "Another server" and not values["OPENAI_BASE_URL"].strip():
                raise CoursekitError("Fill in OPENAI_BASE_URL, or this key would go to OpenAI.")
            with collect() as notices:
                path = save_settings(values)
        except CoursekitError as error:
            self.status.value = escape(str(error))
            return
        self.fields.children[-1].value = ""  # the key
        self.status.value = escape(" ".join(notices) or f"Saved in {path}. Run connect() again.")


class ProgressTable(Panel):
    """The exercises that have been passed in this folder, from any notebook."""

    def __init__(self) -> None:
        self.page = ui.HTML()
        super().__init__([self.page, button("Refresh", self.refresh, "8em")])
        self.refresh()

    def refresh(self) -> None:
        try:
            progress = read_progress(Path.cwd())
        except CoursekitError as error:
            self.page.value = escape(str(error))
            return
        html = table(progress_row(lesson, progress) for lesson in lesson_files()).html
        damage = f"Part of {FILE} is damaged. This is the rest." if progress.damaged_lines else ""
        self.page.value = f'<div class="jp-RenderedHTMLCommon">{html}</div>{damage}'


def progress_row(lesson: Path, progress: Progress) -> dict[str, str]:
    marks = dict.fromkeys(progress.misses, "not yet") | dict.fromkeys(progress.passed, "✓ passed")
    exercises = {f"Exercise {n}": marks.get(f"{lesson.name[:2]}.{n}", "") for n in (1, 2, 3)}
    return {"Lesson": lesson.stem.replace("-", " "), **exercises}
