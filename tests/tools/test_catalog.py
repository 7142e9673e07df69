"""The live catalog's path, over real HTTP."""

import os
import random
import shutil

import pytest

from coursekit.notices import collect
from coursekit.settings import home
from coursekit.tools import (
    ToolError,
    catalog,
    get_course_details,
    samples,
    search_courses,
    services,
)


def serve(service, modules):
    service.reply = lambda path, query: (
        200,
        {**samples.catalog(query)[1], "modules": modules},
    )


def module(uid, title, **fields):
    url = f"https://learn.microsoft.com/training/modules/{uid}/?WT.mc_id=api_CatalogApi"
    tags = {"levels": ["beginner"], "roles": ["student"], "products": ["azure"]}
    return {"uid": uid, "title": title, "url": url, **tags, **fields}


@pytest.mark.parametrize("size", [3_500, 35_000])
def test_a_large_catalog_gives_courses_about_the_product_in_any_order(service, size):
    chance = random.Random(0)
    verbs = ["Introduction to", "Configure", "Describe", "Get started with"]
    things = [
        "Azure Batch",
        "Rust",
        "Azure Quantum jobs",
        "cryptography",
        "hybrid cloud backups",
    ]
    real = [{**m, "popularity": 0.7} for m in samples.read("catalog")["modules"]]
    filler = [
        module(
            f"m{n}",
            f"{chance.choice(verbs)} {chance.choice(things)} {n}",
            popularity=chance.random(),
        )
        for n in range(size - len(real))
    ]
    serve(service, filler + real)
    result = search_courses("student", "azure", "beginner")
    assert ["Azure" in course["title"] for course in result["courses"]] == [True] * 3
    assert "source" not in result
    catalog.live.cache_clear()
    shutil.rmtree(home())
    serve(service, (filler + real)[::-1])
    assert search_courses("student", "azure", "beginner") == result


def test_summaries_and_popularity_count_and_an_odd_entry_is_skipped(service):
    modules = [
        module("a", "Batch jobs", summary="Render films.", popularity=0.1),
        module(
            "b", "Batch pools", summary="Render films.", popularity=0.9, subjects=None
        ),
        {"uid": "c"},
    ]
    serve(service, modules)
    urls = [course["url"] for course in search_courses(topic="rendering")["courses"]]
    assert urls == [
        f"https://learn.microsoft.com/training/modules/{uid}/" for uid in "ba"
    ]
    assert get_course_details("Batch jobs")["summary"] == "Render films."


def test_a_new_process_reads_the_catalog_from_disk(service):
    first = search_courses(product="GitHub")
    catalog.live.cache_clear()
    assert search_courses(product="GitHub") == first
    assert len(service.seen) == 1


@pytest.mark.parametrize(
    "reply, cause",
    [
        ((404, "gone"), "HTTP 404"),
        ((410, {}), "HTTP 410"),
        ((503, "busy", {"Retry-After": 3600}), "HTTP 503"),
        ((302, "", {"Location": "/retired"}), "not JSON"),
        ((200, {"value": []}), "unexpected shape"),
        ((200, {"modules": [{"id": "renamed"}]}), "unexpected shape"),
        (None, "did not answer in time"),
    ],
)
def test_a_failure_gives_the_labelled_sample_and_is_not_cached(
    service, monkeypatch, reply, cause
):
    def answer(path, query):
        if path == "/retired":
            return 200, "<html>This API has retired</html>"
        return reply

    service.reply = answer
    monkeypatch.setattr(services, "TIMEOUT", (5, 5 if reply else 0.5))
    with collect() as notices:
        result = search_courses(product="Azure")
        asked = len(service.seen)
        assert search_courses(product="Azure") == result
    assert result["courses"]
    assert result["source"] == "sample of 2026-12-31; the live catalog failed"
    assert cause in notices[0]
    assert len(service.seen) == asked
    assert not home().exists()


@pytest.mark.parametrize(
    "spoil", [lambda f: f.write_text('{"mod'), lambda f: os.utime(f, (0, 0))]
)
def test_a_broken_or_old_copy_is_fetched_again(service, spoil):
    first = search_courses(product="GitHub")
    spoil(*home().iterdir())
    catalog.live.cache_clear()
    assert search_courses(product="GitHub") == first
    assert len(service.seen) == 2


def test_a_folder_that_cannot_be_written_costs_only_the_copy(service):
    home().touch()
    assert "source" not in search_courses(product="GitHub")


def test_another_address_has_a_copy_of_its_own(service, monkeypatch):
    search_courses()
    monkeypatch.setenv("COURSEKIT_CATALOG_URL", f"{service.url}/moved")
    search_courses()
    assert [request.path for request in service.seen] == ["/catalog", "/moved"]


def test_a_shared_title_goes_to_the_popular_course_and_a_typo_finds_it_among_many(
    service,
):
    twins = [
        module(uid, "Batch jobs", popularity=p) for uid, p in [("a", 0.1), ("b", 0.9)]
    ]
    serve(service, [module(f"m{n}", f"Rust {n}") for n in range(1000)] + twins)
    assert get_course_details("Batch jobs")["url"].endswith("/b/")
    with pytest.raises(ToolError, match="nearest titles are: Batch jobs"):
        get_course_details("Batch jbos")


def test_the_sample_touches_neither_network_nor_disk(service, monkeypatch):
    monkeypatch.setenv("COURSEKIT_OFFLINE", "1")
    assert search_courses()["source"] == "sample of 2026-12-31"
    assert not service.seen
    assert not home().exists()
