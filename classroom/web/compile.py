"""Runs under Pyodide during the build, and compiles what most lessons import.

Every kernel would otherwise do that as it starts. To compile the rest too would only
lengthen the download.
"""

import py_compile
import site
import sys
import zipfile
from importlib import import_module
from pathlib import Path

PACKAGES = Path("/scratch/packages")
STANDARD = Path("/scratch/standard")
COMMON = (
    "piplite",
    "pyodide_kernel",
    "ipywidgets",
    "pygments.lexers.python",  # for a traceback
    "openai.resources.chat.chat",
    "openai.resources.chat.completions.completions",
    "coursekit.connection.client",
    "coursekit.course.exercise",
    "coursekit.tools",
)


def compile_imported(sources: Path, imported_from: str, used_from: str) -> None:
    """Compile the source of each loaded module that came from `imported_from`."""
    for module in list(sys.modules.values()):
        file = Path(str(getattr(module, "__file__", "")))
        if file.suffix != ".py" or not file.is_relative_to(imported_from):
            continue

        name = file.relative_to(imported_from)
        py_compile.compile(
            str(sources / name),
            # In a zip, Python looks beside the source.
            cfile=str(sources / name.with_suffix(".pyc")),
            dfile=f"{used_from}/{name}",
            doraise=True,
            invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH,
        )


standard_zip = next(path for path in sys.path if path.endswith(".zip"))
sys.dont_write_bytecode = True
sys.path.append(str(PACKAGES))
for name in COMMON:
    import_module(name)
    sys.stderr = sys.__stderr__  # the kernel takes it, and would swallow an error
zipfile.ZipFile(standard_zip).extractall(STANDARD)
compile_imported(STANDARD, standard_zip, standard_zip)
compile_imported(PACKAGES, str(PACKAGES), f"{site.getsitepackages()[0]}/libraries.zip")
