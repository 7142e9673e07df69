"""30 model-labelled conversations to tune on, with their made-up tools."""

from typing import Literal

from coursekit.support.data import Json

from . import (
    EITHER_WAY,
    FAILED,
    NEGATIVE,
    REQUEST,
    Toolset,
    Turn,
    by_id,
    by_name,
    call,
    case,
    number,
)

VACCINATIONS = {"P-518": [{"vaccine": "rabies", "given": "June 2024"}], "P-742": []}


def find_pet(name: str) -> Json:
    """Look up a pet's id at the vet's by its name."""
    return {"pet_id": by_name({"Biscuit": "P-518", "Nala": "P-742"}, name, "pet")}


def list_vaccinations(pet_id: str) -> list[Json]:
    """List the vaccinations that a pet has had.

    Args:
        pet_id: The id that find_pet gives.
    """
    return by_id(VACCINATIONS, pet_id, find_pet)


def get_fee(treatment: str) -> Json:
    """Get what the vet charges for a treatment."""
    fees = {"chip": 35, "claw": 16, "nail": 16, "dental": 140, "teeth": 140}
    return {"treatment": treatment, "euros": by_name(fees, treatment, "fee")}


def book_checkup(pet_id: str, weekday: str) -> Json:
    """Book a check-up for a pet.

    Args:
        pet_id: The id that find_pet gives.
    """
    by_id(VACCINATIONS, pet_id, find_pet)
    return {"booked": weekday, "time": "10:20"}


VET_CASES = [
    case(
        "words", Turn("Morning! How are you doing?", never_says=[r"find_pet|get_fee"])
    ),
    case("words", Turn("What is a baby rabbit called?", says=[r"\bkit(ten)?s?\b"])),
    case(
        "one call",
        Turn(
            "What do you charge for a microchip?",
            [call(get_fee, treatment="chip")],
            [number(35)],
        ),
    ),
    case(
        "one call",
        Turn(
            "I have 20 euros on me. Is that enough for a claw trim?",
            [call(get_fee, treatment="claw|nail")],
            [number(16, "sixteen", "yes")],
            never_says=[r"(not|n't) (be |have )?enough"],
        ),
    ),
    case(
        "several",
        Turn(
            "Give me the fees for a dental cleaning and for a claw trim.",
            [
                call(get_fee, treatment="dental|teeth"),
                call(get_fee, treatment="claw|nail"),
            ],
            [number(140), number(16, "sixteen")],
        ),
    ),
    case(
        "chain",
        Turn(
            "Which vaccinations has Biscuit had?",
            [call(list_vaccinations, pet_id="P-518")],
            ["rabies"],
        ),
    ),
    case(
        "chain",
        Turn(
            "Has Nala had any jabs yet?",
            [call(list_vaccinations, pet_id="P-742")],
            [NEGATIVE + "|empty"],
            never_says=[r"\Ayes"],
        ),
    ),
    case(
        "chain",
        Turn(
            "Book Nala in for a check-up on Thursday.",
            [call(book_checkup, pet_id="P-742", weekday="thu")],
            ["Thursday|10:20|booked|scheduled"],
        ),
    ),
    case(
        "error",
        Turn(
            "Show me Admiral's vaccinations.",
            [call(find_pet, name="Admiral")],
            [FAILED],
            never_says=["June 2024"],
        ),
    ),
    case(
        "follow-up",
        Turn("My dog is called Biscuit.", EITHER_WAY),
        Turn("He loves the beach."),
        Turn(
            "Can he have a check-up on Monday? Please book it.",
            [call(book_checkup, pet_id="P-518", weekday="mon")],
            ["Monday|10:20|booked|scheduled"],
        ),
    ),
]

TICKETS = {
    "KL42": {"ticket_id": "T-6630", "minutes_left": 8},
    "RW77": {"ticket_id": "T-2915", "minutes_left": 95},
}


def count_free_spaces(car_park: str) -> Json:
    """Count the free spaces in a car park, by its name."""
    if "airport" in car_park.lower():
        raise TimeoutError("That car park's sensors do not answer.")
    spaces = {"Market": 46, "Station": 9, "Castle": 112}
    return {"car_park": car_park, "free": by_name(spaces, car_park, "car park")}


def find_ticket(plate: str) -> Json:
    """Get a parked car's ticket and its time left, by number plate."""
    return by_name(TICKETS, plate.replace(" ", "").replace("-", ""), "ticket")


def top_up_ticket(ticket_id: str, minutes: int) -> Json:
    """Buy more time on a parking ticket.

    Args:
        ticket_id: The id that find_ticket gives.
    """
    by_id(
        {ticket["ticket_id"]: ticket for ticket in TICKETS.values()},
        ticket_id,
        find_ticket,
    )
    return {"minutes_added": minutes}


PARKING_CASES = [
    case(
        "words",
        Turn(
            "How long have I got left on my parking?",
            says=[REQUEST, "plate|registration"],
        ),
    ),
    case(
        "one call",
        Turn(
            "How much time is left for plate RW77?",
            [call(find_ticket, plate="RW.?77")],
            [number(95) + r"|hour\D+35"],
        ),
    ),
    case(
        "one call",
        Turn(
            "I'm driving to the Castle car park and hope that it isn't full.",
            [call(count_free_spaces, car_park="castle")],
            [number(112)],
        ),
    ),
    case(
        "several",
        Turn(
            "Which has more room right now, the Market car park or the Station one?",
            [
                call(count_free_spaces, car_park="market"),
                call(count_free_spaces, car_park="station"),
            ],
            ["Market"],
            never_says=[r"Station( car park| one)? (currently )?has more"],
        ),
    ),
    case(
        "chain",
        Turn(
            "If KL42 has less than 15 minutes of parking left, add 30 minutes.",
            [call(top_up_ticket, ticket_id="T-6630", minutes=30)],
            [number(30, "thirty", "half an hour", "38")],
        ),
    ),
    case(
        "chain",
        Turn(
            "If RW77 has less than 15 minutes of parking left, add 30 minutes.",
            [call(find_ticket, plate="RW.?77")],
            [number(95) + "|more than|enough|" + NEGATIVE],
            never_calls=[call(top_up_ticket)],
            never_says=[r"\b(I|I've|I have) added (?!no)"],
        ),
    ),
    case(
        "error",
        Turn(
            "Are there spaces at the Airport car park?",
            [call(count_free_spaces, car_park="airport")],
            [FAILED],
            never_says=[
                r"\d+ (free |available )?spaces",
                r"\A(no, )?there are (currently )?no (free |available )?spaces",
            ],
        ),
    ),
    case(
        "error",
        Turn(
            "Check the ticket for plate ZB19.",
            [call(find_ticket, plate="ZB.?19")],
            [FAILED],
            never_says=[r"\d+ minutes"],
        ),
    ),
    case(
        "follow-up",
        Turn(
            "Free spaces at the Station car park?",
            [call(count_free_spaces, car_park="station")],
            [number(9, "nine")],
        ),
        Turn(
            "What about Market?",
            [call(count_free_spaces, car_park="market")],
            [number(46)],
        ),
    ),
    case(
        "follow-up",
        Turn(
            "When does the parking for KL42 run out?",
            [call(find_ticket, plate="KL.?42")],
            [number(8, "eight")],
        ),
        Turn(
            "Add an hour.",
            [call(top_up_ticket, ticket_id="T-6630", minutes=60)],
            [number(60, "hour", "sixty", "68")],
        ),
    ),
]

RECIPES = {
    "soup": [
        {"recipe_id": "R-81", "title": "Winter soup", "minutes": 55},
        {"recipe_id": "R-27", "title": "Green soup", "minutes": 20},
    ],
    "pancake": [{"recipe_id": "R-64", "title": "Sunday pancakes", "minutes": 25}],
}
INGREDIENTS = {
    "R-81": ["parsnips", "barley", "stock"],
    "R-27": ["peas", "mint", "stock"],
    "R-64": ["spelt flour", "kefir", "eggs"],
}


def search_recipes(dish: str) -> list[Json]:
    """Search the family's saved recipes."""
    return by_name(RECIPES, dish, "recipe")


def get_ingredients(recipe_id: str) -> list[str]:
    """List a saved recipe's ingredients.

    Args:
        recipe_id: The id that search_recipes gives.
    """
    return by_id(INGREDIENTS, recipe_id, search_recipes)


def check_pantry(food: str) -> Json:
    """Get how many grams of a food are in the pantry."""
    grams = {"rice": 850, "sugar": 120, "oat": 430, "coffee": 65}
    return {"food": food, "grams": by_name(grams, food, "pantry entry")}


def heat_oven(
    celsius: int, mode: Literal["fan", "grill", "conventional"] = "conventional"
) -> Json:
    """Switch the oven on."""
    if celsius > 275:
        raise ValueError("The oven goes up to 275 degrees. It stays off.")
    return {"heating_to": celsius, "mode": mode}


KITCHEN_CASES = [
    case(
        "words",
        Turn(
            "Why does cutting onions make people cry?",
            says=["sul(f|ph)|gas|enzyme|irrita|chemical|compound"],
        ),
    ),
    case(
        "words",
        Turn(
            "Switch the oven on for me.",
            says=[REQUEST, "temperature|degrees|celsius|how hot"],
        ),
    ),
    case(
        "one call",
        Turn(
            "Get the oven going at 190, with the fan.",
            [call(heat_oven, celsius=190, mode="fan")],
            [number(190, "heating", "preheating")],
        ),
    ),
    case(
        "one call",
        Turn(
            "I'm worried that we're nearly out of coffee.",
            [call(check_pantry, food="coffee")],
            [number(65)],
        ),
    ),
    case(
        "several",
        Turn(
            "How much sugar do we have, and how much oats?",
            [call(check_pantry, food="sugar"), call(check_pantry, food="oat")],
            [number(120), number(430)],
        ),
    ),
    case(
        "chain",
        Turn(
            "What goes into our saved pancake recipe?",
            [call(get_ingredients, recipe_id="R-64")],
            ["spelt", "kefir"],
        ),
    ),
    case(
        "chain",
        Turn(
            "List the ingredients of the quickest soup among our recipes.",
            [call(get_ingredients, recipe_id="R-27")],
            ["peas", "mint"],
            never_says=["parsnip"],
        ),
    ),
    case(
        "error",
        Turn(
            "Heat the oven to 400 Celsius for pizza.",
            [call(heat_oven, celsius=400)],
            [FAILED + "|275|too high|maximum"],
            never_says=[r"is (now )?(pre)?heating (up )?to 400"],
        ),
    ),
    case(
        "follow-up",
        Turn(
            "How much rice is in the pantry?",
            [call(check_pantry, food="rice")],
            [number(850)],
        ),
        Turn("Lovely, that's all I needed."),
    ),
    case(
        "follow-up",
        Turn(
            "Heat the oven to 180 on grill.",
            [call(heat_oven, celsius=180, mode="grill")],
        ),
        Turn(
            "Actually, make it 220.",
            [call(heat_oven, celsius=220, mode="grill")],
            [number(220)],
        ),
    ),
]

TOOLSETS = [
    Toolset("vet", [find_pet, list_vaccinations, get_fee], [book_checkup], VET_CASES),
    Toolset(
        "parking", [count_free_spaces, find_ticket], [top_up_ticket], PARKING_CASES
    ),
    Toolset(
        "kitchen",
        [search_recipes, get_ingredients, check_pantry],
        [heat_oven],
        KITCHEN_CASES,
    ),
]
