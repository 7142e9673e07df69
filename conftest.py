"""Every test and lesson runs on recordings and samples, whatever is set up here."""

import os
import shutil
import tempfile
from functools import partial
from pathlib import Path

import pytest
from hypothesis import settings

from coursekit.support.call_ids import replayed_calls

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


def pytest_configure(config):
    scratch = tempfile.TemporaryDirectory(
        prefix="coursekit-tests-", ignore_cleanup_errors=True
    )
    config.add_cleanup(scratch.cleanup)
    empty_env_file = Path(scratch.name, ".env")
    empty_env_file.touch()

    # Lessons 10 and 18 write beside themselves. What a learner made earlier stays.
    for name in ("outbox", "my_assistant_recordings"):
        folder = config.rootpath / "notebooks" / name
        if not folder.exists():
            config.add_cleanup(partial(shutil.rmtree, folder, ignore_errors=True))

    # nbval's kernels inherit this environment, so it holds for the lessons too.
    for name in list(os.environ):
        if name.startswith(("COURSEKIT_", "OPENAI_", "AZURE_OPENAI_")):
            del os.environ[name]
    os.environ.update(
        COURSEKIT_PROVIDER="recorded",
        COURSEKIT_OFFLINE="1",
        COURSEKIT_ROOM="off",
        COURSEKIT_HOME=scratch.name,
        COURSEKIT_ENV_FILE=str(empty_env_file),
        HF_HUB_OFFLINE="1",
        NO_PROXY="*",
        no_proxy="*",
    )


@pytest.fixture(autouse=True)
def no_recording_waits():
    replayed_calls.set(frozenset())
