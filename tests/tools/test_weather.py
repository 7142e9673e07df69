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
    oslo = {
        "location": "Oslo, Norway",
        "source": "These figures are examples, not live weather.",
    }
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
        assert (
            get_current_weather("Lima")["source"]
            == "https://open-meteo.com (CC BY 4.0)"
        )
    assert [request.path for request in service.seen] == ["/geocoding", "/forecast"] * 2
    with pytest.raises(ToolError, match="No place 'Atlantis'"):
        get_current_weather("Atlantis")


def test_a_name_in_another_script_is_asked_for_in_english(service):
    with pytest.raises(ToolError, match="Write it in English"):
        get_current_weather("北京")


@pytest.mark.parametrize(
    "location, region",
    [
        ("Toronto, CA", "Ontario"),
        ("toronto ca", "Ontario"),
        ("San Francisco, CA", "California"),
        ("Berlin, DE", "Land Berlin"),
        ("Dover, DE", "Delaware"),
        ("Delhi, IN", "NCT"),
    ],
)
def test_a_code_for_both_a_country_and_a_state_means_the_larger_place(
    service, location, region
):
    # Made up. After a comma, the service prefers a state's code to a country's.
    places = [
        ("Toronto", "Ontario", "ON", "CA", 2_000_000),
        ("Toronto", "California", "CA", "US", 10),
        ("San Francisco", "California", "CA", "US", 800_000),
        ("San Francisco", "Quebec", "QC", "CA", 10),
        ("Berlin", "Land Berlin", "BE", "DE", 3_000_000),
        ("Dover", "Delaware", "DE", "US", 40_000),
        ("Delhi", "NCT", "DL", "IN", 10_000_000),
        ("Delhi", "Indiana", "IN", "US", 10),
    ]

    def answer(path, query):
        if path == "/forecast":
            return 200, {"current": {"temperature_2m": 1, "wind_speed_10m": 2}}
        asked = query["name"].lower(), query.get("countryCode")
        found = [
            {
                "name": name,
                "admin1": admin1,
                "population": size,
                "latitude": 0,
                "longitude": 0,
            }
            for name, admin1, state, country, size in places
            if asked in [(f"{name}, {state}".lower(), None), (name.lower(), country)]
        ]
        return 200, {"results": found}

    service.reply = answer
    assert get_current_weather(location)["location"].endswith(region)


@pytest.mark.parametrize(
    "reply", [(429, {"error": True}), (200, "<html>"), (200, {"current": {}})]
)
def test_a_failure_is_reported_and_never_hidden_by_the_sample(service, reply):
    service.reply = lambda path, query: (
        reply if path == "/forecast" else samples.geocoding(query)
    )
    with pytest.raises(ToolError, match="Open-Meteo .*COURSEKIT_OFFLINE"):
        get_current_weather("Oslo")


def test_the_sample_is_announced_once(capsys):
    get_current_weather("北京")
    assert (
        capsys.readouterr().err
        == "[Not live: a sample with made-up weather, dated 2026-12-31]\n"
    )
