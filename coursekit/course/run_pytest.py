"""Run pytest from a notebook. It runs in the kernel, for a browser has no processes."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import invalidate_caches
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pytest

from coursekit.errors import CoursekitError

# A line for each test, and nothing that varies, such as the time that they took.
STEADY_OUTPUT = [
    "-qq",
    "--override-ini=verbosity_test_cases=1",
    "--override-ini=console_output_style=classic",
    "--tb=line",
    "-rN",
    "--color=no",
]
# A kernel has its own kind of output, which pytest must leave alone.
IN_A_KERNEL = ["--capture=no", "-pno:faulthandler"]
# The first would leave a folder behind. The second would sweep all the kernel's memory.
NOT_NEEDED = ["-pno:cacheprovider", "-pno:unraisableexception"]


def run_tests(file: str, *options: str, env: dict[str, str] | None = None) -> str:
    """Run the tests in a file as it is saved now, and give pytest's verdict.

    `options` are pytest's own. `env` has environment variables for this run alone.
    """
    path = Path(file).resolve()
    if not path.is_file():
        raise CoursekitError(f"There is no {path.name} in {path.parent}.")

    with TemporaryDirectory() as scratch:
        # Settings in a folder above, such as the course's, are not for these tests.
        no_settings = Path(scratch, "pytest.ini")
        no_settings.touch()
        apart = [
            f"--config-file={no_settings}",
            f"--rootdir={path.parent}",
            f"--confcutdir={path.parent}",
            "--disable-plugin-autoload",
        ]

        ours = [*apart, *STEADY_OUTPUT, *IN_A_KERNEL, *NOT_NEEDED]
        with fresh_imports(path.parent), patch.dict(os.environ, env or {}):
            exit_code = pytest.main([str(path), *ours, *options])
    return pytest.ExitCode(exit_code).name


@contextmanager
def fresh_imports(folder: Path) -> Iterator[None]:
    """Inside this, Python reads the folder's files anew, and keeps no copy of them."""
    forget_modules(folder)
    invalidate_caches()

    # Compiled copies go by a file's size and its time in seconds, so they can be stale.
    no_compiled_copies = patch.object(sys, "dont_write_bytecode", new=True)
    with no_compiled_copies, patch.object(sys, "path", [str(folder), *sys.path]):
        try:
            yield
        finally:
            forget_modules(folder)


def forget_modules(folder: Path) -> None:
    """Make Python forget that it has imported the files that are in this folder."""
    for file in folder.glob("*.py"):
        loaded_from = getattr(sys.modules.get(file.stem), "__file__", None)
        if loaded_from and Path(loaded_from).resolve() == file:
            del sys.modules[file.stem]
