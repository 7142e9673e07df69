"""The live catalog's path, over real HTTP."""

import json
import os
import random
import shutil
from zlib import crc32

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


def serve(service, modules, **others):
    def reply(path, query):
        return 200, {**samples.catalog(query)[1], "modules": modules, **others}

    service.reply = reply


def first_title(**arguments):
    return search_courses(**arguments)["courses"][0]["title"]


def module(uid, title, **fields):
    url = f"https://learn.microsoft.com/training/modules/{uid}/?WT.mc_id=api_CatalogApi"
    tags = {"levels": ["beginner"], "roles": ["student"], "products": ["azure"]}
    return {"uid": uid, "title": title, "url": url, **tags, **fields}


@pytest.mark.parametrize("size", [3_500, 35_000])
def test_a_large_catalog_gives_the_same_first_step_in_any_order(service, size):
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
    assert result["courses"][0]["title"] == "Describe cloud computing"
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
        module("c", "Batch quotas", popularity=1),
        {"uid": "d"},
    ]
    serve(service, modules)
    urls = [
        course["url"] for course in search_courses(topic="batch rendering")["courses"]
    ]
    assert urls == [
        f"https://learn.microsoft.com/training/modules/{uid}/" for uid in "ba"
    ]
    assert get_course_details("Batch jobs")["summary"] == "Render films."


def test_a_word_that_courses_only_mention_finds_nothing(service):
    tagged = module("a", "Copilot", products=["m365", "office-excel"])
    summed_up = module("b", "Center of Excellence", summary="Export to Excel.")
    serve(service, [tagged, summed_up])
    assert search_courses(product="Excel")["courses"] == []


@pytest.mark.parametrize("paths", [None, [], [{"title": "Odd", "modules": []}]])
def test_a_reply_with_no_paths_that_we_can_use_still_gives_advice(service, paths):
    serve(service, samples.read("catalog")["modules"], learningPaths=paths)
    result = search_courses(product="GitHub")
    assert "source" not in result and "first_step_of" not in result
    assert result["courses"][0]["title"] == "Introduction to GitHub"


def test_a_paths_order_and_its_exam_code_decide_where_to_start(service):
    modules = [module("a", "Bake bread"), module("b", "Knead bread\n")]
    path = {"title": "Baking", "levels": ["beginner"], "modules": ["b", "a"]}
    serve(service, modules, learningPaths=[path | {"summary": "For exam MB-123."}])
    assert first_title(topic="bread") == first_title(topic="mb123") == "Knead bread"
    assert search_courses(topic="MB-124")["courses"] == []


def test_a_course_of_an_unknown_level_or_length_is_not_offered_as_short(service):
    serve(service, [module("a", "Bread", levels=["expert"], roles=[], products=[])])
    assert first_title(topic="bread") == "Bread"
    assert search_courses(topic="bread", max_minutes=6000)["courses"] == []


def test_a_copy_that_was_saved_without_paths_by_18cd743_is_not_used(service):
    old = samples.read("catalog")
    del old["learningPaths"]
    home().mkdir()
    name = f"catalog-{crc32(services.CATALOG_URL.encode()):x}.json"
    (home() / name).write_text(json.dumps(old))
    assert "first_step_of" in search_courses(product="Azure")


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
