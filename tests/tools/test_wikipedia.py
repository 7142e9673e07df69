import pytest

from coursekit.tools import ToolError, get_current_weather, samples, search_web


def test_the_sample_matches_on_words_and_says_what_it_is():
    result = search_web("How tall is the EIFFEL tower?")
    [hit] = result["results"]
    assert hit["url"] == "https://en.wikipedia.org/wiki/Eiffel_Tower"
    assert "330 metres" in hit["snippet"]
    assert result["source"] == "This text is an example, not a live Wikipedia result."


def test_a_query_that_the_sample_lacks_gets_its_list():
    with pytest.raises(ToolError, match="It has: Eiffel Tower; Mount Everest"):
        search_web("Tower of London")


def test_live_snippets_become_text_and_titles_become_links(service):
    hit = {
        "title": "C# & you?",
        "snippet": '<span class="searchmatch">C#</span>: a &lt; b',
    }
    service.reply = lambda path, query: (200, {"query": {"search": [hit]}})
    url = "https://en.wikipedia.org/wiki/C%23_%26_you%3F"
    assert search_web("C#&srlimit=500") == {
        "results": [{"title": "C# & you?", "snippet": "C#: a < b", "url": url}],
        "source": "Wikipedia (CC BY-SA 4.0)",
    }
    assert service.seen[0].query["srsearch"] == "C#&srlimit=500"


def test_a_page_in_a_browser_may_read_the_reply(service):
    service.reply = lambda path, query: samples.wikipedia(query)
    search_web("Turing")
    assert service.seen[0].query["origin"] == "*"


def test_no_hits_is_a_result(service):
    service.reply = lambda path, query: (200, {"query": {"search": []}})
    assert "Try fewer" in search_web("zzzz")["note"]


@pytest.mark.parametrize(
    "reply",
    [
        (403, "Set a user-agent"),
        (200, {"error": {"code": "busy"}}),
        (200, {"query": {"search": [{"snippet": "No title"}]}}),
    ],
)
def test_a_failure_names_the_offline_setting(service, reply):
    service.reply = lambda path, query: reply
    with pytest.raises(ToolError, match="Wikipedia .*COURSEKIT_OFFLINE"):
        search_web("Ada Lovelace")


@pytest.mark.parametrize(
    "contact, shown",
    [
        ("", "a notebook course, run by a learner"),
        ("maya+course@example.com", "maya+course@example.com"),
        ("https://example.com/é\r\nX: 1", "https://example.com/%C3%A9%0D%0AX:%201"),
    ],
)
def test_only_wikipedia_gets_the_users_contact(service, monkeypatch, contact, shown):
    monkeypatch.setenv("COURSEKIT_CONTACT", contact)
    service.reply = lambda path, query: getattr(samples, path[1:])(query)
    search_web("Turing")
    get_current_weather("Oslo")
    to_wikipedia, *to_others = (
        request.headers["User-Agent"] for request in service.seen
    )
    assert to_wikipedia == f"coursekit/0.1 ({shown})"
    assert "example.com" not in str(to_others)
