"""Run lesson 09's optional part for real: with torch, on a downloaded checkpoint."""

import os
import sys

import nbformat
from nbclient import NotebookClient

from coursekit.folder.lessons import NOTEBOOKS

checkpoint = sys.argv[1] if sys.argv[1:] else "HuggingFaceTB/SmolLM2-135M-Instruct"
lesson = nbformat.read(next(NOTEBOOKS.glob("09-*.ipynb")), 4)
cell = next(
    cell for cell in lesson.cells if cell.source.startswith("CHECKPOINT = None")
)
cell.source = cell.source.replace("None", repr(checkpoint), 1)
settings = {"COURSEKIT_PROVIDER": "recorded", "COURSEKIT_OFFLINE": "1"}
NotebookClient(lesson, timeout=900).execute(env=os.environ | settings)
written = "".join(
    output.text for output in cell.outputs if output.get("name") == "stdout"
)
assert written.strip(), "The checkpoint wrote nothing."
print(f"Lesson 09 on {checkpoint}: {written}")
