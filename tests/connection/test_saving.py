import os
import sys

import pytest

from coursekit import CoursekitError, connect, notices, settings
from coursekit.connection.saving import save_provider
from tests.connection.fakes import BUILT_IN, KEY, ask, azure, compatible


@pytest.fixture
def lessons(tmp_path, monkeypatch):
    """The working folder, in a project under another's `.env`, which is `dotenv`."""
    (folder := tmp_path / "course" / "my-lessons").mkdir(parents=True)
    monkeypatch.chdir(folder)
    monkeypatch.delenv("COURSEKIT_ENV_FILE")
    monkeypatch.setenv("COURSEKIT_PROJECT", str(folder.parent))
    return folder


def test_the_saved_provider_answers_and_other_lines_stay(dotenv, server):
    mine = "# my notes\n\nOTHER='a b' # é\nOPENAI_API_KEY=k\nOPENAI_MODEL=m\n"
    dotenv.path.write_text(
        f"{mine}COURSEKIT_PROVIDER=local\nLAST=1", encoding="utf-8-sig"
    )
    save_provider("azure", azure(server))
    assert connect()[1] == "my-deployment"
    assert dotenv.path.read_text(encoding="utf-8").startswith(mine)
    assert settings.file_settings()["LAST"] == "1"


def test_an_old_key_does_not_travel_to_a_new_address(dotenv, server):
    dotenv.path.write_text(
        f"OPENAI_API_KEY={KEY}\nexport openai_api_key={KEY}\nOPENAI_API_BASE=https://old.example\n"
    )
    save_provider("openai", compatible(server, OPENAI_API_KEY=""))
    ask(*connect())
    assert KEY not in str(server.seen[0].headers)
    assert settings.file_settings()["OLD_OPENAI_API_KEY"] == KEY


@pytest.mark.parametrize("key", ["a#b", "a #b", "a\\nb\\", "${HOME}", "a=b=="])
def test_a_key_comes_back_as_it_was_typed(server, key):
    save_provider("openai", compatible(server, OPENAI_API_KEY=f" {key}\n"))
    assert connect()[0].api_key == key


@pytest.mark.parametrize(
    "values",
    [
        {},
        {"OPENAI_API_KEY": KEY},
        {"OPENAI_API_KEY": "<your key>", "OPENAI_MODEL": "m"},
        {"OPENAI_API_KEY": KEY, "OPENAI_MODEL": "m\nOPENAI_BASE_URL=https://x.example"},
    ],
)
def test_bad_settings_are_not_saved(dotenv, values):
    with pytest.raises(CoursekitError) as raised:
        save_provider("openai", values)
    assert not dotenv.path.exists() and KEY not in str(raised.value)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no mode bits")
def test_only_the_owner_can_read_it(dotenv, server):
    dotenv.path.touch(mode=0o644)
    save_provider("azure", azure(server))
    assert dotenv.path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "stranger",
    [
        b"OPENAI_API_KEY=theirs\n",
        b"DB=x\nPASS_THROUGH\n",
        b"OPENAI_BASE_URL=${HOST}\nOPENAI_MODEL=m\n",
        "DB=x".encode("utf-16"),
    ],
)
def test_an_outside_file_stops_nothing_and_is_never_written(
    lessons, dotenv, server, stranger
):
    dotenv.path.write_bytes(stranger)
    assert connect()[1] == BUILT_IN
    assert f"Saved in {lessons.parent / '.env'}" in save_provider(
        "openai", compatible(server)
    )
    assert connect()[1] == "qwen" and dotenv.path.read_bytes() == stranger


def test_another_projects_key_is_neither_spent_nor_copied(lessons, dotenv, server):
    dotenv(**compatible(server), COURSEKIT_CONTACT="them@example.com")
    with notices.collect() as said:
        assert connect()[1] == BUILT_IN
    [line] = said
    assert f"{dotenv.path} is not read" in line
    assert str(lessons.parent / ".env") in line

    save_provider("openai", compatible(server, OPENAI_API_KEY=""))
    with notices.collect() as said:
        ask(*connect())
    assert said == []
    assert KEY not in str(server.seen[0].headers)
    own = (lessons.parent / ".env").read_text()
    assert KEY not in own and "them@" not in own


@pytest.mark.parametrize(
    ("address", "follows"),
    [
        ("https://a.example/v1", True),
        ("https://A.example:443/other/v1/", True),
        ("http://a.example", False),
        ("https://a.example:8443", False),
        ("https://a.example.org", False),
        ("https://b.a.example", False),
    ],
)
def test_a_key_belongs_to_a_scheme_host_and_port(dotenv, address, follows):
    dotenv(OPENAI_API_BASE="https://a.example", OPENAI_MODEL="m", OPENAI_API_KEY=KEY)
    said = save_provider("openai", {"OPENAI_BASE_URL": address, "OPENAI_MODEL": "m"})
    assert connect()[0].api_key == (KEY if follows else "no-key")
    assert ("OLD_OPENAI_API_KEY" in said) != follows


def test_a_file_that_cannot_be_written_is_named(dotenv, monkeypatch):
    dotenv()
    monkeypatch.setenv("COURSEKIT_ENV_FILE", str(dotenv.path / "below a file"))
    with pytest.raises(CoursekitError, match="below a file cannot be written"):
        save_provider("built-in", {})


def test_the_file_goes_in_the_project_wherever_the_lessons_are(
    lessons, dotenv, tmp_path, server, monkeypatch
):
    dotenv(**compatible(server))
    monkeypatch.setenv("COURSEKIT_PROJECT", str(tmp_path / "elsewhere"))
    save_provider("azure", azure(server))
    assert (
        connect()[1] == "my-deployment" and (tmp_path / "elsewhere" / ".env").is_file()
    )


def test_settings_that_the_form_lacks_stay_with_their_address(dotenv, server):
    dotenv(**azure(server, AZURE_OPENAI_API_VERSION="2024-10-21"))
    save_provider("azure", azure(server, AZURE_OPENAI_API_KEY=""))
    assert connect()[0].default_query == {"api-version": "2024-10-21"}


def test_a_choice_left_by_load_dotenv_does_not_win(dotenv, server, monkeypatch):
    dotenv(COURSEKIT_PROVIDER="local")
    monkeypatch.setenv("COURSEKIT_PROVIDER", "local")
    save_provider("azure", azure(server))
    assert connect()[1] == "my-deployment"


def test_a_choice_in_the_shell_wins_and_that_is_said(server, monkeypatch):
    monkeypatch.setenv("COURSEKIT_PROVIDER", "recorded")
    said = save_provider("azure", azure(server))
    assert "environment wins" in said and os.environ["COURSEKIT_PROVIDER"] == "recorded"


def test_a_typed_key_ends_signing_in(dotenv, server):
    dotenv(**azure(server, AZURE_OPENAI_API_KEY="", AZURE_OPENAI_AUTH="entra"))
    save_provider("azure", azure(server))
    assert connect()[0].api_key == KEY


def test_no_key_is_lost_however_many_addresses_follow(server):
    keys = {"first-key", "second-key", "third-key"}
    for key in keys:
        address = f"https://{key}.example/v1"
        save_provider(
            "openai", compatible(server, OPENAI_BASE_URL=address, OPENAI_API_KEY=key)
        )
    assert keys <= set(settings.file_settings().values())


def test_a_file_that_is_hidden_by_the_working_folders_is_left_alone(
    lessons, tmp_path, server, monkeypatch
):
    """Its key would be overwritten unseen, or would follow to the new address."""
    (own := lessons.parent / ".env").write_text(
        before := f"OPENAI_API_KEY={KEY}\nOPENAI_MODEL=m"
    )
    (tmp_path / ".env").write_text("DB=x")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(CoursekitError, match="Not saved"):
        save_provider("openai", compatible(server, OPENAI_API_KEY=""))
    assert own.read_text() == before
