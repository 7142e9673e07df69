import re
import runpy
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coursekit.notices import collect
from coursekit.tools import (
    ToolError,
    catalog,
    get_course_details,
    samples,
    search_courses,
)
from coursekit.tools.course_search.index import Catalog, Listing
from coursekit.tools.course_search.words import OTHER_NAMES, forms, plain

CLOUD_URL = "https://learn.microsoft.com/en-us/training/modules/describe-cloud-compute/"
PROJECT = Path(__file__).parents[2]
TAXONOMY = samples.read("catalog")


def titles(**arguments):
    return [course["title"] for course in search_courses(**arguments)["courses"]]


def test_a_student_who_is_new_to_azure_is_told_where_to_start_and_how_many_match():
    with collect() as notices:
        result = search_courses("student", "Azure", "Beginner")
    assert result["courses"][0]["title"] == "Describe cloud computing"
    assert len(result["courses"]) == 3
    for course in result["courses"]:
        assert course.keys() == {"title", "url", "minutes", "level"}
        assert course["level"] == "beginner"
    assert result["advice"] == f"Start with 'Describe cloud computing' at {CLOUD_URL}"
    assert "Describe cloud concepts" in result["first_step_of"]
    assert result["total_matches"] > 300
    assert "labelled as courses for the Student role." in result["note"]
    assert result["source"] == "sample of 2026-12-31"
    assert notices == [
        "Not live: a sample of the Microsoft Learn catalog, dated 2026-12-31"
    ]


def test_a_course_that_opens_no_path_is_not_said_to():
    assert "first_step_of" not in search_courses(topic="Python")


@pytest.mark.parametrize("with_paths", [True, False])
def test_the_first_course_is_a_good_one_in_four_of_five_held_out_searches(with_paths):
    benchmark = runpy.run_path(str(PROJECT / "benchmarks" / "search.py"))
    listing = Listing(**samples.read("catalog"))
    if not with_paths:
        listing.learningPaths = None
    cases = benchmark["labelled_searches"]("held out")
    verdicts = [good for _, _, good in benchmark["judge"](Catalog(listing), cases)]
    assert len(verdicts) > 100
    assert sum(verdicts) / len(verdicts) >= 0.8


@pytest.mark.parametrize(
    "arguments, expected",
    [
        ({"product": "Python"}, "Introduction to Python"),
        ({"topic": "Python programming basics"}, "Introduction to Python"),
        ({"product": "machine learning"}, "Introduction to machine learning concepts"),
        ({"topic": "artificial intelligence"}, "Explore AI basics"),
        ({"product": "C#", "role": "programmer"}, "Write your first C# code"),
        ({"product": ".NET"}, "Introduction to .NET"),
        ({"product": "k8s"}, "Deploy a .NET microservice to Kubernetes"),
        (
            {"product": "azure", "role": "data scientist"},
            "Get started with machine learning in Azure",
        ),
        ({"product": "DevOps"}, "Introduction to DevOps"),
        (
            {"product": "PowerBI", "role": "data analyst"},
            "Get started building with Power BI",
        ),
        ({"topic": "cloud"}, "Describe cloud computing"),
        ({"topic": "neural network"}, "Train and evaluate deep learning models"),
        ({"topic": "securing apps"}, "Describe basic security capabilities in Azure"),
        ({"topic": "managing projects"}, "Manage your work with GitHub Projects"),
        (
            {"product": "Cosmos DB", "topic": "queries"},
            "Build queries for Azure Cosmos DB for NoSQL",
        ),
    ],
)
def test_the_obvious_course_is_among_the_first_two(arguments, expected):
    assert expected in titles(**arguments)[:2]


@pytest.mark.parametrize(
    "arguments, expected",
    [
        ({"product": "GitHub"}, "Introduction to GitHub"),
        ({"topic": "AZ-900"}, "Describe cloud computing"),
        ({"topic": "the az 900 exam"}, "Describe cloud computing"),
        ({"topic": "DP-900"}, "Explore core data concepts"),
        ({"topic": "programming"}, "Introduction to Python"),
        ({"role": "Python developer"}, "Introduction to Python"),
        ({"role": "teacher", "product": "Azure"}, "Describe cloud computing"),
        # Neither has the level or the role that was asked for.
        ({"topic": "C#", "role": "student"}, "Write your first C# code"),
        (
            {"product": "Azure Virtual Desktop", "level": "beginner"},
            "Introduction to Azure Virtual Desktop",
        ),
    ],
)
def test_the_obvious_course_is_first(arguments, expected):
    assert titles(**arguments)[0] == expected


def test_no_title_comes_twice():
    found = titles(product="GitHub Copilot", topic="Python")
    assert found.count("Using GitHub Copilot with Python") == 1


def test_a_level_that_no_course_has_is_named_and_hides_nothing():
    result = search_courses(topic="Python", level="advanced")
    assert result["courses"][0]["level"] == "intermediate"
    assert result["note"] == "These are not advanced courses."


def test_a_product_includes_its_children():
    assert "Introduction to Azure IoT Hub" in titles(product="Azure", topic="IoT")


@pytest.mark.parametrize("blank", [None, "", " ", "any", "Any", "none", "null", "N/A"])
def test_words_for_no_preference(blank):
    assert search_courses(blank, "GitHub", blank, blank) == search_courses(
        product="GitHub"
    )


@pytest.mark.parametrize(
    "loose, exact, note",
    [
        ({"role": "admin"}, {"role": "administrator"}, "the Administrator role"),
        (
            {"role": "IT professional"},
            {"role": "administrator"},
            "the Administrator role",
        ),
        ({"role": "senior developer"}, {"role": "developer"}, "the Developer role"),
        ({"role": "teacher"}, {"role": "K-12 educator"}, "the K-12 Educator role"),
        ({"role": "beginner"}, {"level": "beginner"}, "to mean beginner courses"),
        ({"level": "expert"}, {"level": "advanced"}, "to mean advanced courses"),
        ({"level": "entry-level"}, {"level": "beginner"}, "to mean beginner courses"),
        (
            {"product": "Azuer"},
            {"product": "Azure"},
            "'Azuer' to mean courses on 'Azure'",
        ),
        (
            {"topic": "Git classes"},
            {"topic": "Git"},
            "'Git classes' to mean courses on 'Git'",
        ),
        (
            {"topic": "advanced GitHub"},
            {"topic": "GitHub", "level": "advanced"},
            "mean advanced",
        ),
        (
            {"topic": "AI for students"},
            {"topic": "AI", "role": "student"},
            "the Student role",
        ),
        (
            {"role": "nurse", "product": "Azure"},
            {"product": "Azure"},
            "left 'nurse' out",
        ),
    ],
)
def test_loose_words_are_read_and_the_reading_is_told(loose, exact, note):
    assert titles(**loose) == titles(**exact) != []
    assert note in search_courses(**loose)["note"]


@pytest.mark.parametrize(
    "arguments, advice",
    [
        ({"level": "wizard"}, "beginner, intermediate or advanced"),
        ({"max_minutes": -5}, "positive"),
        ({"topic": "x" * 201}, "at most 200"),
    ],
)
def test_an_unknown_value_is_refused_with_valid_ones(arguments, advice):
    with pytest.raises(ToolError, match=advice):
        search_courses(**arguments)


@pytest.mark.parametrize(
    "arguments, advice",
    [
        ({"product": "Excel"}, "I found no courses on 'Excel'."),
        ({"topic": "first aid"}, "I found no courses on 'aid'."),
        ({"topic": "AZ-204"}, "on 'AZ-204'. Try the subject of that exam."),
        ({"topic": "机器学习"}, "search again in English"),
        ({"topic": "Datenbanken"}, "in English"),
        ({"topic": "inteligencia artificial"}, "in English"),
        ({"topic": "Python for kids"}, "Try it without 'kids'"),
        (
            {"product": "Azure", "max_minutes": 1},
            "1-minute limit. Try a longer time limit.",
        ),
        (
            {"topic": "Python", "level": "advanced", "max_minutes": 1},
            "advanced courses on 'Python' within a 1-minute limit",
        ),
        ({"topic": "cooking", "role": "student"}, "I found no courses on 'cooking'."),
        ({"product": "Google Cloud"}, "I found no courses on 'Google Cloud'."),
        ({"topic": "IT"}, "I left 'IT' out of the search. Please name a subject"),
        ({"topic": "🍰"}, "I left '🍰' out"),
        ({"topic": "training"}, "I left 'training' out"),
        ({"role": "astronaut"}, "I left 'astronaut' out"),
    ],
)
def test_no_match_says_why(arguments, advice):
    result = search_courses(**arguments)
    assert result["courses"] == []
    assert advice in result["note"]


def test_a_partial_match_says_which_part():
    result = search_courses(product="Power BI", topic="Rust")
    assert result["courses"] == search_courses(product="Power BI")["courses"]
    assert (
        result["note"]
        == "I found no courses on 'Power BI Rust', only courses on 'Power BI'."
    )


def test_a_search_that_was_taken_word_for_word_has_no_note():
    assert "note" not in search_courses(product="power-bi", level="Beginner")


WORDS = """Azure Python GitHub Docker data apps securing networks AI cloud Power BI
    machine learning advanced beginner expert student developers teacher nurse IT
    training classes for the not cooking Google Azuer pyhton k8s VMs C#"""
phrases = st.lists(st.sampled_from(WORDS.split()), max_size=3).map(" ".join)


def words_of(text):
    return set(re.findall(r"[\w#]+", text.lower()))


def words_about(course):
    sample = catalog.sample()
    module = next(c for c in sample.courses if c.url == course["url"])
    names = [sample.products[product] for product in module.products]
    parents = [
        tag["name"]
        for tag in TAXONOMY["products"]
        if has_child_among(tag, module.products)
    ]
    subjects = [
        tag["name"]
        for tag in TAXONOMY["subjects"]
        if tag["id"] in (module.subjects or [])
    ]
    roles = [sample.roles[role] for role in module.roles]
    paths = [
        path["title"]
        for path in TAXONOMY["learningPaths"]
        if module.uid in path["modules"]
    ]
    tags = [*module.levels, *names, *parents, *subjects, *roles]
    text = " ".join([module.title, *paths, *tags])
    usual_names = [
        name
        for name, others in OTHER_NAMES.items()
        if any(has_phrase(text, other) for other in others)
    ]
    return words_of(" ".join([text, *usual_names]))


def has_phrase(text, phrase):
    return any(f" {form} " in f" {plain(text)} " for form in forms(plain(phrase)))


def has_child_among(tag, products):
    return any(child["id"] in products for child in tag.get("children", []))


@given(role=st.sampled_from(["", *WORDS.split()]), product=phrases, topic=phrases)
def test_every_word_is_true_of_each_course_or_is_named_in_the_note(
    role, product, topic
):
    result = search_courses(role=role, product=product, topic=topic)
    assert result["courses"] or result["note"]
    unnamed = words_of(f"{role} {product} {topic}") - words_of(result.get("note", ""))
    for course in result["courses"]:
        about = words_about(course)
        assert all(forms(word) & about for word in unnamed)


def test_a_time_limit_leaves_out_long_and_unknown_durations():
    courses = search_courses(topic="Python", max_minutes=30)["courses"]
    assert courses and all(course["minutes"] <= 30 for course in courses)
    assert titles(topic="Rust") != []
    assert titles(topic="Rust", max_minutes=6000) == []  # Its duration is not known.


@pytest.mark.parametrize(
    "course",
    [
        '"describe cloud computing"',
        "learn.wwl.describe-cloud-compute",
        CLOUD_URL + "?WT.mc_id=api_CatalogApi",
        CLOUD_URL.replace("en-us", "de-de") + "1-introduction",
    ],
)
def test_details_by_title_uid_or_url(course):
    details = get_course_details(course)
    assert (details["url"], details["products"]) == (CLOUD_URL, ["Azure"])
    assert "summary" not in details  # The sample has none.


def test_details_never_guess():
    with pytest.raises(ToolError, match="nearest titles are: Describe cloud computing"):
        get_course_details("Describe cloud computers")
    with pytest.raises(ToolError, match="Use search_courses"):
        get_course_details("")


def test_the_sample_has_facts_only_and_a_name_for_each_tag():
    sample = catalog.sample()
    assert '"summary"' not in (samples.FOLDER / "catalog.json").read_text("utf-8")
    assert len(sample.courses) == len(TAXONOMY["modules"])
    for course in sample.courses:
        assert set(course.roles) <= sample.roles.keys()
        assert set(course.products) <= sample.products.keys()


@pytest.mark.parametrize("text", ['zz" OR "azure', "NEAR(zz yy)*", "zz\0", "zz\ud800"])
def test_a_models_words_are_never_read_as_a_query_of_the_index(text):
    assert search_courses(topic=text)["courses"] == []
    with pytest.raises(ToolError, match="No course"):
        get_course_details(text)


@pytest.mark.parametrize("topic", ["databases", "virtual machines"])
def test_a_plural_needs_no_note(topic):
    result = search_courses(topic=topic)
    assert result["courses"] and "note" not in result
