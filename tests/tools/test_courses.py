import pytest

from coursekit.notices import collect
from coursekit.tools import ToolError, get_course_details, search_courses

CLOUD_URL = "https://learn.microsoft.com/en-us/training/modules/describe-cloud-compute/"


def titles(**arguments):
    return [course["title"] for course in search_courses(**arguments)["courses"]]


def test_a_beginner_student_gets_azure_fundamentals_from_a_labelled_sample():
    with collect() as notices:
        result = search_courses("student", "Azure", "Beginner")
    first = {"title": "Describe cloud computing", "url": CLOUD_URL, "minutes": 23}
    assert result["courses"][0] == {**first, "level": "beginner"}
    assert len(result["courses"]) == 5
    assert all("cloud" in c["title"] or "Azure" in c["title"] for c in result["courses"])
    assert result.keys() == {"courses", "source"}
    assert result["source"] == "sample of 2026-12-31"
    assert notices == ["Not live: a sample of the Microsoft Learn catalog, dated 2026-12-31"]


@pytest.mark.parametrize(
    "arguments, expected",
    [
        ({"product": "Python"}, "Introduction to Python"),
        ({"topic": "Python programming basics"}, "Introduction to Python"),
        ({"product": "machine learning"}, "Introduction to machine learning concepts"),
        ({"topic": "artificial intelligence"}, "Explore AI basics"),
        ({"product": "C#", "role": "programmer"}, "Write your first C# code"),
        ({"product": ".NET"}, "Introduction to .NET"),
        ({"product": "k8s"}, "Deploy applications to Azure Kubernetes Service"),
        ({"product": "DevOps"}, "Introduction to DevOps"),
        ({"product": "PowerBI", "role": "data analyst"}, "Get started building with Power BI"),
        (
            {"product": "azure", "role": "data scientist"},
            "Get started with machine learning in Azure",
        ),
        ({"product": "Microsoft Azure fundamentals"}, "Describe cloud computing"),
        ({"product": "Azuer"}, "Describe cloud computing"),
        ({"topic": "Azure fundamentals"}, "Describe cloud computing"),
        ({"product": "Azure", "topic": "Azure basics"}, "Describe cloud computing"),
        (
            {"product": "Cosmos DB", "topic": "queries"},
            "Build queries for Azure Cosmos DB for NoSQL",
        ),
    ],
)
def test_the_obvious_course_is_among_the_first_two(arguments, expected):
    assert expected in titles(**arguments)[:2]


def test_a_product_includes_its_children():
    assert "Introduction to Azure IoT Hub" in titles(product="Azure", topic="IoT")


@pytest.mark.parametrize("blank", [None, "", " ", "any", "Any", "none", "null", "N/A"])
def test_words_for_no_preference(blank):
    assert search_courses(blank, "GitHub", blank, blank) == search_courses(product="GitHub")


@pytest.mark.parametrize(
    "loose, exact, note",
    [
        ({"role": "admin"}, {"role": "administrator"}, "as Administrator"),
        ({"role": "IT professional"}, {"role": "administrator"}, "as Administrator"),
        ({"role": "senior developer"}, {"role": "developer"}, "as Developer"),
        ({"role": "teacher"}, {"role": "educator"}, "K-12 Educator"),
        ({"role": "beginner"}, {"level": "beginner"}, "a level, not a role"),
        ({"level": "expert"}, {"level": "advanced"}, "as advanced"),
        ({"level": "entry-level"}, {"level": "beginner"}, "as beginner"),
        ({"product": "security"}, {"topic": "security"}, "as a topic"),
        ({"role": "nurse", "product": "Azure"}, {"product": "Azure"}, "unknown role 'nurse'"),
    ],
)
def test_loose_words_are_read_and_the_reading_is_told(loose, exact, note):
    assert titles(**loose) == titles(**exact) != []
    assert note in search_courses(**loose)["note"]


@pytest.mark.parametrize(
    "arguments, advice",
    [
        ({"product": "AWS"}, "No courses on 'AWS'.*Azure"),
        ({"product": "Google Cloud"}, "No courses on"),
        ({"product": "pyhton"}, "have: Python"),
        ({"role": "astronaut"}, "Developer"),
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
        ({"product": "Power BI", "level": "advanced"}, "without level."),
        ({"product": "Azure", "max_minutes": 1}, "without max_minutes."),
        ({"product": "Power BI", "topic": "Rust"}, "without product."),
        ({"product": "Power BI", "topic": "cooking"}, "without topic."),
        ({"topic": "cooking"}, "Change the topic"),
        ({"topic": "AWS security"}, "have: security"),
    ],
)
def test_no_match_says_what_to_loosen(arguments, advice):
    result = search_courses(**arguments)
    assert result["courses"] == []
    assert advice in result["note"]


def test_a_partial_match_says_so():
    result = search_courses(topic="Python and Docker")
    assert result["courses"]
    assert "part of it" in result["note"]


def test_a_time_limit_leaves_out_long_and_unknown_durations():
    courses = search_courses(topic="Python", max_minutes=30)["courses"]
    assert [course["minutes"] for course in courses] == [22]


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
