"""The box in which a question is typed. Its other half is question_box.js.

ipywidgets' own text box keeps its text in the kernel, which hears nothing while the
model answers. This one keeps it in the page, and sends each question once, whole.
"""

from collections.abc import Callable
from pathlib import Path

import traitlets
from anywidget import AnyWidget

from coursekit.support.data import Json

HERE = Path(__file__)


class QuestionBox(AnyWidget):
    """Calls `on_question(text, is_queued=...)` for each question, in the typed order.

    A question is queued if it was typed before the last one had its answer.
    """

    _esm = HERE.with_suffix(".js").read_text("utf-8")
    _css = HERE.with_suffix(".css").read_text("utf-8")

    is_busy = traitlets.Bool(default_value=False).tag(sync=True)
    # The questions that the kernel has heard, and has not asked yet.
    queue = traitlets.List(traitlets.Unicode()).tag(sync=True)

    def __init__(self, on_question: Callable[..., object]) -> None:
        super().__init__()
        self.on_question = on_question
        self.on_msg(self.hear)

    def hear(self, _box: object, message: Json, _buffers: object) -> None:
        # Busy first. Otherwise, for a moment, the page would take the kernel for idle.
        self.is_busy = True
        self.send({"heard": message["id"]})
        try:
            self.on_question(message["text"], is_queued=message["is_queued"])
        finally:
            self.is_busy = False
