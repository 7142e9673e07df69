"""The live catalog's path, over real HTTP."""

import random

import pytest
from requests_cache import SQLiteCache

from coursekit.notices import collect
from coursekit.settings import home
from coursekit.tools import catalog, get_course_details, samples, search_courses, web


def serve(service, modules):
    service.reply = lambda path, query: (
        (200, {"modules": modules}) if query["type"] == "modules" else samples.catalog(query)
    )


def module(uid, title, **fields):
    url = f"https://learn.microsoft.com/training/modules/{uid}/?WT.mc_id=api_CatalogApi"
    tags = {"levels": ["beginner"], "roles": ["student"], "products": ["azure"]}
    return {"uid": uid, "title": title, "url": url, **tags, **fields}


def cached_urls():
    cache = SQLiteCache(home() / "catalog.sqlite")
    urls = cache.urls()
    cache.close()
    return urls


@pytest.mark.parametrize("size", [3_500, 35_000])
def test_a_large_catalog_gives_courses_about_the_product_in_any_order(service, monkeypatch, size):
    chance = random.Random(0)
    verbs = ["Introduction to", "Configure", "Describe", "Get started with"]
    things = ["Azure Batch", "Rust", "Azure Quantum jobs", "cryptography", "hybrid cloud backups"]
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
    modules = [course.module for course in reversed(catalog.load().courses)]
    taxonomy = catalog.Taxonomy(**samples.read("catalog"))
    backwards = catalog.index(catalog.Modules(modules=modules), taxonomy)
    monkeypatch.setattr("coursekit.tools.courses.load", lambda: backwards)
    assert search_courses("student", "azure", "beginner") == result


def test_summaries_and_popularity_count_and_an_odd_entry_is_skipped(service):
    modules = [
        module("a", "Batch jobs", summary="Render films.", popularity=0.1),
        module("b", "Batch pools", summary="Render films.", popularity=0.9, subjects=None),
        {"uid": "c"},
    ]
    serve(service, modules)
    urls = [course["url"] for course in search_courses(topic="rendering")["courses"]]
    assert urls == [f"https://learn.microsoft.com/training/modules/{uid}/" for uid in "ba"]
    assert get_course_details("Batch jobs")["summary"] == "Render films."


def test_a_new_process_reads_the_catalog_from_disk(service):
    first = search_courses(product="GitHub")
    catalog.live.cache_clear()
    assert search_courses(product="GitHub") == first
    assert len(service.seen) == len(cached_urls()) == 2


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
def test_a_failure_gives_the_labelled_sample_and_is_not_cached(service, monkeypatch, reply, cause):
    def answer(path, query):
        if path == "/retired":
            return 200, "<html>This API has retired</html>"
        return reply if query["type"] == "modules" else samples.catalog(query)

    service.reply = answer
    monkeypatch.setattr(web, "TIMEOUT", (5, 5 if reply else 0.5))
    with collect() as notices:
        result = search_courses(product="Azure")
        asked = len(service.seen)
        assert search_courses(product="Azure") == result
    assert result["courses"]
    assert result["source"] == "sample of 2026-12-31; the live catalog failed"
    assert cause in notices[0]
    assert len(service.seen) == asked
    assert all("type=roles" in url for url in cached_urls())


def test_a_broken_cache_file_is_named(service):
    home().mkdir()
    (home() / "catalog.sqlite").write_text("not a database" * 100)
    with collect() as notices:
        assert search_courses()["courses"]
    assert "catalog.sqlite (delete that file" in notices[0]


def test_the_sample_touches_neither_network_nor_disk(service, monkeypatch):
    monkeypatch.setenv("COURSEKIT_OFFLINE", "1")
    assert search_courses()["source"] == "sample of 2026-12-31"
    assert not service.seen
    assert not home().exists()
