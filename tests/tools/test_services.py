import pytest
import requests
from requests.adapters import HTTPAdapter

from coursekit.support.call_ids import replayed_calls, running_call_id
from coursekit.tools import (
    CATALOG_URL,
    check_services,
    live_session,
    samples,
    services,
    session,
)


def modules(**filters):
    response = session.get(CATALOG_URL, params={"type": "modules", **filters})
    return response.json()["modules"]


def test_the_sample_filters_on_literal_tags_as_the_api_does():
    hits = modules(role="student", product="azure", level="beginner")
    found = {module["title"] for module in hits}
    assert "Describe concepts of cryptography" in found
    assert "Describe cloud computing" not in found  # It lacks the student tag.
    assert "Get started with AI in Azure" not in found  # It has a child product's tag.
    assert len(modules(uid="learn.dotnet-debug,learn.intro-to-containers")) == 2
    assert modules(product="Azure") == []


def test_a_sample_response_is_dated_and_has_only_the_types_asked_for():
    response = session.get(CATALOG_URL, params={"type": "levels,roles"})
    assert response.headers["X-Sample-Date"] == "2026-12-31"
    assert list(response.json()) == ["levels", "roles"]
    assert session.get(CATALOG_URL, params={"type": "films"}).status_code == 400


def test_offline_an_address_without_a_sample_is_not_contacted(monkeypatch):
    monkeypatch.setattr(
        HTTPAdapter, "send", lambda *args, **options: pytest.fail("sent")
    )
    with pytest.raises(requests.ConnectionError, match="COURSEKIT_OFFLINE"):
        session.get("https://example.invalid/")
    assert check_services() == {}


@pytest.fixture
def in_a_replayed_call():
    replayed_calls.set(frozenset({"call_1"}))
    token = running_call_id.set("call_1")
    yield
    running_call_id.reset(token)


def test_on_recordings_only_the_live_session_goes_out(service, in_a_replayed_call):
    assert "X-Sample-Date" in session.get(CATALOG_URL).headers
    assert not service.seen
    assert "X-Sample-Date" not in live_session.get(f"{CATALOG_URL}?type=levels").headers
    [request] = service.seen
    assert (request.path, request.query) == ("/catalog", {"type": "levels"})
    assert request.headers["User-Agent"].startswith("coursekit/")


@pytest.mark.parametrize(
    "value, on", [("1", True), ("true", True), ("0", False), ("False", False)]
)
def test_offline_is_read_afresh(monkeypatch, value, on):
    monkeypatch.setenv("COURSEKIT_OFFLINE", value)
    assert services.offline() is on


def test_a_request_times_out_by_default(service, monkeypatch):
    service.reply = lambda path, query: None
    monkeypatch.setattr(services, "TIMEOUT", (5, 0.05))
    with pytest.raises(requests.Timeout):
        session.get(CATALOG_URL)


def test_check_services_asks_live_even_on_recordings(service, in_a_replayed_call):
    def reply(path, query):
        if path == "/wikipedia":
            return 403, "no"
        return getattr(samples, path[1:])(query)

    service.reply = reply
    assert check_services() == {
        "Microsoft Learn catalog": None,
        "Open-Meteo places": None,
        "Open-Meteo weather": None,
        "Wikipedia": f"Wikipedia answered with HTTP 403{services.ADVICE}",
    }
