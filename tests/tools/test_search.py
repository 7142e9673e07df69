import pytest

from coursekit.tools import ToolError, search_web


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
    hit = {"title": "C# & you?", "snippet": '<span class="searchmatch">C#</span>: a &lt; b'}
    service.reply = lambda path, query: (200, {"query": {"search": [hit]}})
    url = "https://en.wikipedia.org/wiki/C%23_%26_you%3F"
    assert search_web("C#&srlimit=500") == {
        "results": [{"title": "C# & you?", "snippet": "C#: a < b", "url": url}],
        "source": "Wikipedia (CC BY-SA 4.0)",
    }
    assert service.seen[0].query["srsearch"] == "C#&srlimit=500"


def test_no_hits_is_a_result(service):
    service.reply = lambda path, query: (200, {"query": {"search": []}})
    assert "Try fewer" in search_web("zzzz")["note"]


@pytest.mark.parametrize("reply", [(403, "Set a user-agent"), (200, {"error": {"code": "busy"}})])
def test_a_failure_names_the_offline_setting(service, reply):
    service.reply = lambda path, query: reply
    with pytest.raises(ToolError, match="Wikipedia .*COURSEKIT_OFFLINE"):
        search_web("Ada Lovelace")
