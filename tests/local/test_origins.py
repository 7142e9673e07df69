"""A page in a browser is answered only if the operator named its site."""

import httpx2
import pytest
from click.testing import CliRunner

from coursekit import cli
from coursekit.local import commands

SITE = "https://ana.github.io"
KEY = {"Authorization": "Bearer a-key"}
BODY = {"messages": [{"role": "user", "content": "Hi"}], "max_tokens": 2}
PREFLIGHT = {
    "Access-Control-Request-Method": "POST",
    "Access-Control-Request-Headers": "authorization, content-type, x-stainless-lang",
    "Access-Control-Request-Private-Network": "true",
}


@pytest.fixture
def url(serving, engine):
    with serving(engine, origins=[SITE]) as client:
        yield f"{client.base_url}chat/completions"


def test_a_named_site_passes_the_preflight_with_no_key(url):
    reply = httpx2.options(url, headers=PREFLIGHT | {"Origin": SITE})
    allowed = reply.raise_for_status().headers
    assert allowed["Access-Control-Allow-Origin"] == SITE
    assert allowed["Access-Control-Allow-Headers"] == "*, Authorization"
    assert allowed["Access-Control-Allow-Private-Network"] == "true"


@pytest.mark.parametrize(
    ("key", "body", "status"),
    [
        (KEY, BODY, 200),
        (KEY, BODY | {"stream": True}, 200),
        (KEY, {}, 400),
        ({}, BODY, 401),
    ],
)
def test_a_named_site_can_read_replies_streams_and_errors(url, key, body, status):
    reply = httpx2.post(url, json=body, headers=key | {"Origin": SITE})
    assert (reply.status_code, reply.headers["Access-Control-Allow-Origin"]) == (
        status,
        SITE,
    )
    assert reply.headers["Access-Control-Expose-Headers"] == "Retry-After"


@pytest.mark.parametrize("method", ["OPTIONS", "POST"])
@pytest.mark.parametrize(
    "origin", ["null", "", f"{SITE}.example", "http://ana.github.io"]
)
def test_any_other_site_is_refused_even_with_the_key(url, engine, method, origin):
    reply = httpx2.request(method, url, json=BODY, headers=KEY | {"Origin": origin})
    assert reply.status_code == 403 and not engine.asked
    assert not [name for name in reply.headers if name.startswith("access-control")]


@pytest.mark.parametrize(
    "typed", [SITE, f"{SITE}/course/lab/", "HTTPS://Ana.GitHub.io:443/"]
)
def test_the_operator_may_paste_the_sites_whole_address(typed):
    context = commands.serve.make_context("serve", ["--origin", typed])
    assert context.params["origins"] == (SITE,)


@pytest.mark.parametrize(
    "typed", ["*", "null", "ana.github.io", "localhost:8000", "http://a:b"]
)
def test_what_is_no_site_is_explained(typed):
    result = CliRunner().invoke(cli.main, ["serve", "--origin", typed])
    assert result.exit_code == 2 and "such as https://" in result.output
