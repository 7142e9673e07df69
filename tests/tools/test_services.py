import pytest
import requests
from requests.adapters import HTTPAdapter

from coursekit.support.call_ids import replayed_calls
from coursekit.tools import (
    CATALOG_URL,
    check_services,
    live_session,
    samples,
    services,
    session,
)


def modules(**filters):
    return session.get(CATALOG_URL, params={"type": "modules", **filters}).json()[
        "modules"
    ]


def test_the_sample_filters_on_literal_tags_as_the_api_does():
    found = {
        m["title"] for m in modules(role="student", product="azure", level="beginner")
    }
    assert "Describe concepts of cryptography" in found
    assert "Describe cloud computing" not in found  # It lacks the student tag.
    assert (
        "Get started with AI in Azure" not in found
    )  # It has only a child product's tag.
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


def test_on_recordings_only_the_live_session_goes_out(service):
    replayed_calls.set(frozenset({"call_1"}))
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


def test_check_services_asks_live_even_on_recordings(service):
    replayed_calls.set(frozenset({"call_1"}))
    service.reply = lambda path, query: (
        (403, "no") if path == "/wikipedia" else getattr(samples, path[1:])(query)
    )
    assert check_services() == {
        "Microsoft Learn catalog": None,
        "Open-Meteo places": None,
        "Open-Meteo weather": None,
        "Wikipedia": f"Wikipedia answered with HTTP 403{services.ADVICE}",
    }
