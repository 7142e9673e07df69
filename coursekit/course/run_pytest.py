"""Run pytest from a notebook. It runs in the kernel, for a browser has no processes."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import invalidate_caches
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import indent
from traceback import extract_tb, format_exception_only
from unittest.mock import patch

import pytest

from coursekit.errors import CoursekitError

# `Lines` reports in pytest's place, with nothing that varies, such as the time taken.
QUIET = ["-qq", "--tb=no", "-rN", "--color=no"]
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

        ours = [*apart, *QUIET, *IN_A_KERNEL, *NOT_NEEDED]
        with fresh_imports(path.parent), patch.dict(os.environ, env or {}):
            exit_code = pytest.main([str(path), *ours, *options], [Lines()])
    return pytest.ExitCode(exit_code).name


class Lines:
    """A plugin that prints a line as each test ends, and under it any error.

    pytest starts its own line before the test, so what the test prints would split it.
    """

    def pytest_report_teststatus(
        self, report: pytest.TestReport
    ) -> tuple[str, str, str]:
        """Give pytest no letter and no word to print."""
        return report.outcome, "", ""

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        # Setting a test up and tearing it down have their own reports.
        if report.when == "call" or not report.passed:
            print(report.nodeid, report.outcome.upper())

    def pytest_exception_interact(
        self, node: pytest.Item | pytest.Collector, call: pytest.CallInfo[object]
    ) -> None:
        if call.excinfo:
            print(indent(describe(call.excinfo.value, node.path.parent), "    "))


def describe(error: BaseException, folder: Path) -> str:
    """Give an error's message, after the last line of the folder's files that ran."""
    if isinstance(error, pytest.Collector.CollectError):  # A file did not import.
        error = error.__cause__ or error

    if isinstance(error, SyntaxError):  # It knows its own file and line.
        return "".join(format_exception_only(error))
    if isinstance(error, pytest.FixtureLookupError):  # It has no message.
        return f"fixture {error.argname!r} not found"

    place = ""
    for frame in extract_tb(error.__traceback__):
        file = Path(frame.filename)
        if file.parent == folder:
            place = f"{file.name}, line {frame.lineno}\n"

    return f"{place}{type(error).__name__}: {error}"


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
