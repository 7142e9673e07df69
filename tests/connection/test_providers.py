import sys
from pathlib import Path
from types import SimpleNamespace

import openai
import pytest

from coursekit import CoursekitError, connect
from coursekit.connection.replay import NoModelError
from tests.connection.fakes import BUILT_IN, KEY, ask, azure, compatible, failure

TEMPLATE = Path(__file__).parents[2] / ".env.example"
OPENAI = {"OPENAI_API_KEY": KEY, "OPENAI_MODEL": "some-model"}
SHELL_SECRETS = {
    "OPENAI_API_KEY": "shell-key",
    "OPENAI_ADMIN_KEY": "shell-admin",
    "OPENAI_ORG_ID": "shell-org",
    "OPENAI_PROJECT_ID": "shell-project",
    "OPENAI_CUSTOM_HEADERS": (
        "X-Token: shell-token\nAuthorization: Bearer shell\napi-key: shell"
    ),
    "OPENAI_API_VERSION": "shell-version",
    "AZURE_OPENAI_API_KEY": "shell-azure-key",
    "AZURE_OPENAI_AD_TOKEN": "shell-token",
}


@pytest.fixture
def shell(monkeypatch):
    return lambda **values: [
        monkeypatch.setenv(name, value) for name, value in values.items()
    ]


def test_the_untouched_template_gives_the_built_in_model(dotenv, capsys):
    dotenv.path.write_bytes(TEMPLATE.read_bytes())
    client, model = connect()
    assert isinstance(client, openai.OpenAI) and model == BUILT_IN
    assert len(capsys.readouterr().out.splitlines()) == 1


def test_openai(dotenv, shell, capsys):
    shell(OPENAI_BASE_URL="http://127.0.0.1:1/v1", OPENAI_ORG_ID="shell-org")
    dotenv(**OPENAI, OPENAI_PROJECT_ID="mine", OPENAI_BASE_URL="")
    client, model = connect()
    assert (str(client.base_url), client.api_key) == ("https://api.openai.com/v1/", KEY)
    assert (model, client.organization, client.project) == ("some-model", None, "mine")
    assert client.timeout.read == 300
    assert (
        capsys.readouterr().out == "OpenAI will answer with some-model (set in .env).\n"
    )


@pytest.mark.parametrize("name", ["OPENAI_BASE_URL", "OPENAI_API_BASE"])
@pytest.mark.parametrize("path", ["/v1", "/v1/", "/v1/chat/completions"])
def test_a_compatible_server_needs_no_key(dotenv, server, name, path):
    dotenv(**{name: server.url + path}, OPENAI_MODEL="qwen")
    ask(*connect())
    assert (server.seen[0].path, server.seen[0].body["model"]) == (
        "/v1/chat/completions",
        "qwen",
    )


@pytest.mark.parametrize(
    "path",
    [
        "",
        "/",
        "/openai/v1/",
        "/openai/v1/responses",
        "/openai/responses?api-version=2025-04-01-preview",
        "/openai/deployments/other/chat/completions?api-version=2025-01-01-preview",
        "/api/projects/my-project",
        "/models/chat/completions?api-version=2024-05-01-preview",
    ],
)
def test_azure_takes_any_address_from_the_portal(dotenv, server, path):
    dotenv(**azure(server, AZURE_OPENAI_ENDPOINT=server.url + path))
    ask(*connect())
    [request] = server.seen
    assert (request.path, request.body["model"]) == (
        "/openai/v1/chat/completions",
        "my-deployment",
    )
    assert request.headers["authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    ("endpoint", "resource"),
    [
        ("x.example", "https://x.example"),
        ("https://x.example/ai/openai", "https://x.example/ai"),
    ],
)
def test_azure_takes_a_bare_host_or_a_gateway(dotenv, server, endpoint, resource):
    dotenv(**azure(server, AZURE_OPENAI_ENDPOINT=endpoint))
    assert str(connect()[0].base_url) == f"{resource}/openai/v1/"


def test_an_api_version_selects_the_dated_route(dotenv, server):
    dotenv(**azure(server, AZURE_OPENAI_API_VERSION="2024-10-21"))
    client, model = connect()
    ask(client, model)
    [request] = server.seen
    assert isinstance(client, openai.AzureOpenAI) and request.headers["api-key"] == KEY
    assert request.path.endswith(
        "/my-deployment/chat/completions?api-version=2024-10-21"
    )


@pytest.fixture
def entra(monkeypatch):
    """A stand-in for azure-identity. The sign-in fails when its tokens run out."""
    state = SimpleNamespace(scopes=[], tokens=["entra-token-2", "entra-token-1"])

    def get_bearer_token_provider(credential, scope):
        state.scopes.append(scope)
        return state.tokens.pop

    identity = SimpleNamespace(
        DefaultAzureCredential=object,
        get_bearer_token_provider=get_bearer_token_provider,
    )
    exceptions = SimpleNamespace(AzureError=IndexError)
    monkeypatch.setitem(sys.modules, "azure.identity", identity)
    monkeypatch.setitem(sys.modules, "azure.core.exceptions", exceptions)
    return state


@pytest.mark.parametrize(
    ("version", "scope"), [("", "ai"), ("2024-10-21", "cognitiveservices")]
)
def test_entra_signs_in_for_each_request(dotenv, server, entra, version, scope):
    dotenv(**azure(server, AZURE_OPENAI_AUTH="Entra", AZURE_OPENAI_API_VERSION=version))
    client, model = connect()
    ask(client, model)
    ask(client, model)
    assert [request.headers["authorization"] for request in server.seen] == [
        "Bearer entra-token-1",
        "Bearer entra-token-2",
    ]
    assert KEY not in str(server.seen[0].headers)
    assert entra.scopes == [f"https://{scope}.azure.com/.default"]

    with pytest.raises(CoursekitError, match="az login") as raised:
        ask(client, model)
    assert not isinstance(raised.value, NoModelError)  # or a script would stand in


@pytest.mark.parametrize("version", ["", "2024-10-21"])
def test_a_refused_token_names_the_role_and_is_not_shown(
    dotenv, server, entra, version
):
    entra.tokens.append(f"refused-token-{version}")
    server.replies = [failure(401, f"Bad: refused-token-{version}")]
    dotenv(**azure(server, AZURE_OPENAI_AUTH="entra", AZURE_OPENAI_API_VERSION=version))
    with pytest.raises(openai.AuthenticationError, match=r"the role.*Bad: \*\*\*$"):
        ask(*connect())


def test_entra_without_its_package(dotenv, server, entra, monkeypatch):
    monkeypatch.setitem(sys.modules, "azure.identity", None)
    dotenv(**azure(server, AZURE_OPENAI_AUTH="entra", AZURE_OPENAI_API_KEY=""))
    with pytest.raises(CoursekitError, match="install azure-identity"):
        connect()


@pytest.mark.parametrize(
    "settings",
    [
        lambda server: compatible(server, OPENAI_API_KEY=""),
        lambda server: azure(server),
        lambda server: azure(server, AZURE_OPENAI_API_VERSION="2024-10-21"),
        lambda server: {},
    ],
)
def test_nothing_from_the_shell_travels(dotenv, shell, server, settings):
    shell(**SHELL_SECRETS)
    dotenv(**settings(server))
    client, model = connect()
    ask(client, model)
    ask(client.with_options(timeout=9), model)
    assert len(server.seen) == 2
    assert all("shell" not in f"{r.path} {r.headers}" for r in server.seen)
    assert client.admin_api_key is None


@pytest.mark.parametrize("settings", [compatible, lambda server: {}])
def test_a_server_on_this_computer_is_not_reached_by_proxy(
    dotenv, shell, server, other_server, settings
):
    shell(
        NO_PROXY="",
        no_proxy="",
        HTTP_PROXY=other_server.url,
        http_proxy=other_server.url,
    )
    dotenv(**settings(server))
    ask(*connect())
    assert (len(server.seen), other_server.seen) == (1, [])


@pytest.mark.parametrize("proxy", ["ftp://me:{}@127.0.0.1:1", "http://me:{}@[::1"])
def test_an_unusable_proxy_is_named_and_not_shown(dotenv, shell, proxy):
    shell(NO_PROXY="", no_proxy="", https_proxy=proxy.format("hunter2"))
    dotenv(**OPENAI)
    with pytest.raises(CoursekitError, match="HTTPS_PROXY") as raised:
        connect()
    assert "hunter2" not in str(raised.value)


def test_the_environment_counts_only_when_complete(shell):
    shell(OPENAI_API_KEY=KEY)
    assert connect()[1] == BUILT_IN
    with pytest.raises(CoursekitError, match="lack OPENAI_MODEL"):
        connect("openai")
    shell(OPENAI_MODEL="some-model")
    assert connect()[1] == "some-model"


def test_a_half_filled_provider_is_not_completed_from_the_shell(dotenv, shell, server):
    shell(**azure(server))
    dotenv(AZURE_OPENAI_ENDPOINT=server.url)
    with pytest.raises(
        CoursekitError, match="AZURE_OPENAI_DEPLOYMENT and AZURE_OPENAI_API_KEY"
    ):
        connect()


def test_two_providers_need_a_choice(dotenv, shell, server):
    shell(**OPENAI)
    dotenv(**azure(server))
    with pytest.raises(CoursekitError, match="Two providers.*COURSEKIT_PROVIDER"):
        connect()
    dotenv(**azure(server), COURSEKIT_PROVIDER="Azure")
    assert connect()[1] == "my-deployment"
    shell(COURSEKIT_PROVIDER="openai")
    assert connect()[1] == "some-model"
    assert connect(provider="recorded")[1] == BUILT_IN


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"COURSEKIT_PROVIDER": KEY}, "azure, openai, local, recorded"),
        ({**OPENAI, "OPENAI_API_KEY": f"“{KEY}”"}, "curly quotes"),
        ({**OPENAI, "OPENAI_API_KEY": f"{KEY}é"}, "OPENAI_API_KEY.*odd character"),
        ({**OPENAI, "OPENAI_API_KEY": f'{KEY}"'}, "OPENAI_API_KEY.*odd character"),
        ({**OPENAI, "OPENAI_BASE_URL": "localhost:11434/v1"}, "must start with"),
        ({**OPENAI, "OPENAI_BASE_URL": "http://localhost:port/v1"}, "not a plain"),
        ({**OPENAI, "OPENAI_BASE_URL": f"https://me:{KEY}@x.example"}, "password"),
        ({**OPENAI, "OPENAI_BASE_URL": f"https://x.example?key={KEY}"}, r"\? part"),
        (
            {**OPENAI, "OPENAI_BASE_URL": "http://a", "OPENAI_API_BASE": "http://b"},
            "differ",
        ),
        (azure(SimpleNamespace(url=KEY)), "AZURE_OPENAI_ENDPOINT.*not a plain"),
        (azure(SimpleNamespace(url="http://x.example")), "https://"),
        ({"AZURE_OPENAI_AUTH": KEY}, "entra or key"),
        (
            azure(SimpleNamespace(url="x.example"), AZURE_OPENAI_AUTH="entraa"),
            "entra or key",
        ),
    ],
)
def test_a_bad_value_is_named_and_never_shown(dotenv, values, named):
    dotenv(**values)
    with pytest.raises(CoursekitError, match=named) as raised:
        connect()
    assert KEY not in str(raised.value)


@pytest.mark.parametrize("beside_template", [False, True])
def test_notepads_env_txt_is_named(dotenv, beside_template):
    dotenv(**OPENAI)
    dotenv.path.rename(dotenv.path.with_name(".env.txt"))
    if beside_template:
        dotenv.path.write_bytes(TEMPLATE.read_bytes())
    with pytest.raises(CoursekitError, match=r"\.env\.txt.*Rename"):
        connect()
