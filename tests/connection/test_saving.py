import os
import sys

import pytest

from coursekit import CoursekitError, connect, notices, settings
from coursekit.connection import save_settings
from tests.connection.fakes import KEY, ask, azure, compatible


@pytest.fixture
def lessons(tmp_path, monkeypatch):
    folder = tmp_path / "home" / "my-lessons"
    folder.mkdir(parents=True)
    monkeypatch.chdir(folder)
    monkeypatch.delenv("COURSEKIT_ENV_FILE")
    places = settings.env_places  # A real `.env` above the temporary folder must stay untouched.
    monkeypatch.setattr(
        settings, "env_places", lambda: [p for p in places() if p.is_relative_to(tmp_path)]
    )
    return folder


def test_the_saved_provider_answers_and_other_lines_stay(dotenv, server):
    mine = "# my notes\n\nOTHER='a b' # é\nOPENAI_API_KEY=k\nOPENAI_MODEL=m\n"
    dotenv.path.write_text(f"{mine}COURSEKIT_PROVIDER=local\nLAST=1", encoding="utf-8-sig")
    assert save_settings(azure(server)) == dotenv.path
    assert connect()[1] == "my-deployment"
    assert dotenv.path.read_text(encoding="utf-8").startswith(mine)
    assert settings.file_settings()["LAST"] == "1"


def test_an_old_key_does_not_travel_to_a_new_address(dotenv, server):
    dotenv.path.write_text(
        f"OPENAI_API_KEY={KEY}\nexport openai_api_key={KEY}\nOPENAI_API_BASE=https://old.example\n"
    )
    save_settings(compatible(server, OPENAI_API_KEY=""))
    ask(*connect())
    assert KEY not in str(server.seen[0].headers)


@pytest.mark.parametrize("key", ["a#b", "a #b", "a\\nb\\", "${HOME}", "a=b=="])
def test_a_key_comes_back_as_it_was_typed(server, key):
    save_settings(compatible(server, OPENAI_API_KEY=f" {key}\n"))
    assert connect()[0].api_key == key


@pytest.mark.parametrize(
    "values",
    [
        {},
        {"OPENAI_API_KEY": KEY},
        {"OPENAI_API_KEY": "<your key>", "OPENAI_MODEL": "m"},
        {"OPENAI_API_KEY": KEY, "OPENAI_MODEL": "m\nOPENAI_BASE_URL=https://x.example"},
        {"OPENAI_API_KEY": KEY, "OPENAI_MODEL": "m", "AZURE_OPENAI_API_KEY": KEY},
    ],
)
def test_bad_settings_are_not_saved(dotenv, values):
    with pytest.raises(CoursekitError) as raised:
        save_settings(values)
    assert not dotenv.path.exists() and KEY not in str(raised.value)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no mode bits")
def test_only_the_owner_can_read_it(dotenv, server):
    dotenv.path.touch(mode=0o644)
    assert save_settings(azure(server)).stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("project", ["", "."])
def test_a_new_file_goes_above_the_lessons(lessons, server, monkeypatch, project):
    monkeypatch.setenv("COURSEKIT_PROJECT", project)
    assert save_settings(azure(server)) == lessons.parent / ".env"


def test_a_new_file_goes_in_the_project_wherever_the_lessons_are(
    lessons, tmp_path, server, monkeypatch
):
    (project := tmp_path / "course").mkdir()
    monkeypatch.setenv("COURSEKIT_PROJECT", str(project))
    assert save_settings(azure(server)) == project / ".env"
    assert connect()[1] == "my-deployment"


def test_a_choice_left_by_load_dotenv_does_not_win(dotenv, server, monkeypatch):
    dotenv(COURSEKIT_PROVIDER="local")
    monkeypatch.setenv("COURSEKIT_PROVIDER", "local")
    save_settings(azure(server))
    assert connect()[1] == "my-deployment"


def test_a_choice_in_the_shell_wins_and_that_is_said(server, monkeypatch):
    monkeypatch.setenv("COURSEKIT_PROVIDER", "recorded")
    with notices.collect() as said:
        save_settings(azure(server))
    assert "environment wins" in said[0] and os.environ["COURSEKIT_PROVIDER"] == "recorded"
