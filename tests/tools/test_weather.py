import pytest

from coursekit.tools import (
    ToolError,
    get_current_temperature,
    get_current_weather,
    get_current_wind_speed,
    samples,
)


@pytest.mark.parametrize(
    "location, place",
    [
        ("Paris", "Paris, Île-de-France, France"),
        ("Paris, Texas", "Paris, Texas, United States"),
        ("paris texas", "Paris, Texas, United States"),
        ("Paris, TX, USA", "Paris, Texas, United States"),
        ("London, U.K.", "London, England, United Kingdom"),
        ("London United Kingdom", "London, England, United Kingdom"),
        ("北京", "Beijing, China"),
    ],
)
def test_the_result_names_the_place_it_chose(location, place):
    assert get_current_weather(location)["location"] == place


def test_the_three_tools_agree_and_say_that_the_sample_is_made_up():
    oslo = {"location": "Oslo, Norway", "source": "These figures are examples, not live weather."}
    assert get_current_weather("Oslo")["sky"] == "snow"
    assert get_current_wind_speed("Oslo") == {**oslo, "wind_kmh": 9}
    fahrenheit = {**oslo, "temperature": 24.8, "unit": "fahrenheit"}
    assert get_current_temperature("Oslo", "fahrenheit") == fahrenheit


@pytest.mark.parametrize("location", ["Atlantis", "London, Ontario", "", ","])
def test_a_place_that_the_sample_lacks_gets_its_list(location):
    with pytest.raises(ToolError, match="It has: Paris, France;.*Nairobi"):
        get_current_weather(location)


def test_live_weather_is_credited_and_asked_for_each_time(service):
    service.reply = lambda path, query: getattr(samples, path[1:])(query)
    for _ in range(2):
        assert get_current_weather("Lima")["source"] == "https://open-meteo.com (CC BY 4.0)"
    assert [request.path for request in service.seen] == ["/geocoding", "/forecast"] * 2
    with pytest.raises(ToolError, match="No place 'Atlantis'"):
        get_current_weather("Atlantis")


def test_a_chinese_name_finds_the_city_and_not_a_village(service):
    village = {"name": "北京", "admin1": "四川", "latitude": 30.9, "longitude": 103.9}
    capital = {"name": "北京市", "latitude": 39.9, "longitude": 116.4, "population": 18_000_000}

    def answer(path, query):
        if path == "/forecast":
            return 200, {"current": {"temperature_2m": 1, "wind_speed_10m": 2}}
        found = [p for p in (village, capital) if p["name"] == query["name"]]
        return 200, {"results": found} if query["language"] == "zh" else {}

    service.reply = answer
    assert get_current_weather("北京")["location"] == "北京市"


@pytest.mark.parametrize("reply", [(429, {"error": True}), (200, "<html>"), (200, {"current": {}})])
def test_a_failure_is_reported_and_never_hidden_by_the_sample(service, reply):
    service.reply = lambda path, query: reply if path == "/forecast" else samples.geocoding(query)
    with pytest.raises(ToolError, match="Open-Meteo .*COURSEKIT_OFFLINE"):
        get_current_weather("Oslo")


def test_the_sample_is_announced_once(capsys):
    get_current_weather("北京")
    assert (
        capsys.readouterr().err == "[Not live: a sample with made-up weather, dated 2026-12-31]\n"
    )
