import pytest

from coursekit import CoursekitError, settings

CLEAN = "OPENAI_API_KEY=secret\nOPENAI_MODEL=m\n"


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("COURSEKIT_ENV_FILE", str(tmp_path / ".env"))
    return tmp_path / ".env"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "export OPENAI_API_KEY='secret'\n  OPENAI_MODEL = \" m \"  # mine",
        "openai_api_key=secret\u00a0\nOPENAI_MODEL=m\t",
        CLEAN
        + "OPENAI_API_KEY=\nOPENAI_BASE_URL=''\nAZURE_OPENAI_API_KEY='<add your key>'",
    ],
)
def test_a_file_as_people_save_it(file, text):
    file.write_bytes(text.encode())
    assert settings.file_settings() == {"OPENAI_API_KEY": "secret", "OPENAI_MODEL": "m"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.encode("utf-16"), "UTF-16"),
        (b"A=1\n" + CLEAN.encode("utf-16-le"), "UTF-16"),
        ("# café".encode("cp1252"), "not saved as UTF-8"),
        (b"A=1\n\n\nOPENAI_API_KEY: secret", "Line 4 .* NAME=value"),
        (b"set OPENAI_API_KEY=secret", "NAME=value"),
        (b'$env:OPENAI_API_KEY="secret"', "NAME=value"),
        (b'OPENAI_API_KEY="secret', "NAME=value"),
        (b"OPENAI_API_KEY=\nsecret", "Line 2 .* NAME=value"),
        ("OPENAI_API_KEY=“secret”".encode(), "curly quotes"),
        ("OPENAI_API_KEY=secret\u200b".encode(), "hidden character"),
        (rb'COURSEKIT_LOCAL_MODEL="C:\new\a.gguf"', "backslash"),
    ],
)
def test_a_file_that_would_be_misread_names_the_cause(file, content, cause):
    file.write_bytes(content)
    with pytest.raises(CoursekitError, match=cause) as raised:
        settings.file_settings()
    assert "secret" not in str(raised.value).replace(str(file), "")


@pytest.fixture
def lessons(tmp_path, monkeypatch):
    """The working folder, inside the course's."""
    folder = tmp_path / "course" / "lessons"
    folder.mkdir(parents=True)
    monkeypatch.delenv("COURSEKIT_ENV_FILE")
    monkeypatch.setenv("COURSEKIT_PROJECT", str(folder.parent))
    monkeypatch.chdir(folder)
    return folder


def test_a_file_above_the_course_is_passed_over(lessons, tmp_path):
    (lessons / ".env").mkdir()  # Some people give this name to a virtual environment.
    (tmp_path / ".env").write_text(CLEAN)
    assert settings.env_file() == settings.own_file() == lessons.parent / ".env"
    assert settings.file_settings() == {}
    assert settings.passed_over() == tmp_path / ".env"

    (lessons.parent / ".env").touch()
    assert settings.passed_over() is None


def test_the_named_file_wins_and_then_the_working_folders(
    lessons, tmp_path, monkeypatch
):
    (lessons.parent / ".env").write_text("WHOSE=course")
    (tmp_path / ".env").write_text("WHOSE=folder")
    assert settings.option("WHOSE") == "course"

    monkeypatch.chdir(tmp_path)
    assert settings.option("WHOSE") == "folder"

    monkeypatch.setenv("COURSEKIT_ENV_FILE", str(tmp_path / "not there"))
    assert settings.option("WHOSE") is None and settings.passed_over() is None


def test_the_nearest_file_inside_the_course_is_its_own(lessons, monkeypatch):
    (lessons.parent / ".env").touch()
    (lessons / ".env").touch()
    (lessons / "mine").mkdir()
    monkeypatch.chdir(lessons / "mine")
    assert settings.env_file() == settings.own_file() == lessons / ".env"


def test_the_environment_wins_unless_it_is_blank(file, monkeypatch):
    file.write_text("COURSEKIT_OFFLINE=file")
    monkeypatch.setenv("COURSEKIT_OFFLINE", "shell")
    assert settings.option("COURSEKIT_OFFLINE") == "shell"
    monkeypatch.setenv("COURSEKIT_OFFLINE", " ")
    assert settings.option("COURSEKIT_OFFLINE") == "file"


def test_a_relative_path_in_the_file_means_the_same_from_any_folder(
    tmp_path, monkeypatch
):
    (tmp_path / "project.env").write_text("COURSEKIT_HOME=cache\n")
    monkeypatch.setenv("COURSEKIT_ENV_FILE", str(tmp_path / "project.env"))
    monkeypatch.delenv("COURSEKIT_HOME")
    assert settings.home() == tmp_path / "cache"
