"""A `.env` that an earlier release's form wrote still opens, and can be saved to."""

import pytest

from coursekit import connect, settings
from coursekit.connection.saving import save_provider
from tests.connection.fakes import KEY

MADE_BY = {
    "1993c1e": """\
AZURE_OPENAI_ENDPOINT='https://x.example/openai/v1'
AZURE_OPENAI_DEPLOYMENT='mine'
AZURE_OPENAI_API_KEY='made-up-azure-key'
COURSEKIT_PROVIDER='openai'
OPENAI_MODEL='qwen'
OPENAI_API_KEY='secret-0123456789abcdef'
OPENAI_BASE_URL='https://new.example/v1'
""",
    "18cd743": """\
AZURE_OPENAI_ENDPOINT='https://x.example/openai/v1'
AZURE_OPENAI_DEPLOYMENT='mine'
AZURE_OPENAI_API_KEY='made-up-azure-key'
COURSEKIT_PROVIDER='openai'
OPENAI_MODEL='qwen'
OPENAI_API_KEY='secret-0123456789abcdef'
OLD_OPENAI_API_KEY='made-up-openai-key'
OPENAI_BASE_URL='https://new.example/v1'
""",
}


@pytest.mark.parametrize("release", MADE_BY)
def test_it_opens_whole(release, tmp_path, monkeypatch):
    (tmp_path / ".env").write_text(MADE_BY[release])
    (tmp_path / "my-lessons").mkdir()
    monkeypatch.chdir(tmp_path / "my-lessons")
    monkeypatch.delenv("COURSEKIT_ENV_FILE")
    monkeypatch.setenv("COURSEKIT_PROJECT", str(tmp_path))

    client, model = connect()
    assert str(client.base_url) == "https://new.example/v1/"
    assert (client.api_key, model) == (KEY, "qwen")
    assert connect("azure")[1] == "mine"

    before = settings.file_settings()
    save_provider("built-in", {})
    assert settings.file_settings() == before | {"COURSEKIT_PROVIDER": "built-in"}
