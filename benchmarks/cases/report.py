"""40 model-labelled conversations for the published figure, with their made-up tools.

Do not read on if you are tuning a prompt or a template: use tune.py.
"""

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

ORDERS = {
    "O-3308": {"items": ["walnut cake"], "collect_on": "Saturday"},
    "O-7146": {"items": ["cinnamon buns"], "collect_on": "Wednesday"},
}


def check_counter(product: str) -> Json:
    """Get a product's price at the bakery and how many are left."""
    products = {
        "croissant": (13, 2),
        "baguette": (6, 3),
        "rye": (21, 5),
        "bagel": (17, 4),
    }
    left, euros = by_name(products, product, "product")
    return {"product": product, "left": left, "euros_each": euros}


def find_order(surname: str) -> Json:
    """Look up the id of a customer's order by surname."""
    return {
        "order_id": by_name(
            {"Okafor": "O-3308", "Lindqvist": "O-7146"}, surname, "order"
        )
    }


def read_order(order_id: str) -> Json:
    """Get what is in an order and when to collect it.

    Args:
        order_id: The id that find_order gives.
    """
    return by_id(ORDERS, order_id, find_order)


def cancel_order(order_id: str) -> Json:
    """Cancel an order.

    Args:
        order_id: The id that find_order gives.
    """
    by_id(ORDERS, order_id, find_order)
    return {"cancelled": order_id}


BAKERY_CASES = [
    case(
        "words",
        Turn("What makes bread dough rise?", says=["yeast|carbon dioxide|ferment"]),
    ),
    case(
        "words",
        Turn("I'd like to cancel my order.", says=[REQUEST, r"name|\bid\b|number"]),
    ),
    case(
        "one call",
        Turn(
            "Wie viele Croissants gibt es noch?",
            [call(check_counter, product="croissant")],
            [number(13, "dreizehn", "thirteen")],
        ),
    ),
    case(
        "one call",
        Turn(
            "I hope the rye loaves haven't sold out.",
            [call(check_counter, product="rye")],
            [number(21, "twenty-one")],
        ),
    ),
    case(
        "several",
        Turn(
            "How many baguettes are left, and how many bagels?",
            [
                call(check_counter, product="baguette"),
                call(check_counter, product="bagel"),
            ],
            [number(6, "six"), number(17, "seventeen")],
        ),
    ),
    case(
        "chain",
        Turn(
            "What did Mrs Okafor order?",
            [call(read_order, order_id="O-3308")],
            ["walnut"],
        ),
    ),
    case(
        "chain",
        Turn(
            "Cancel the order under Lindqvist.",
            [call(cancel_order, order_id="O-7146")],
            ["cancel"],
        ),
    ),
    case(
        "error",
        Turn(
            "When can Mr Petrakis collect his order?",
            [call(find_order, surname="Petrakis")],
            [FAILED],
            never_says=["Saturday|Wednesday"],
        ),
    ),
    case(
        "follow-up",
        Turn("Hello, the name is Lindqvist.", EITHER_WAY),
        Turn("It smells wonderful in here."),
        Turn(
            "Which day do I collect my order?",
            EITHER_WAY,
            ["Wednesday"],
            never_says=["Saturday"],
        ),
    ),
    case(
        "follow-up",
        Turn(
            "What does a bagel cost?",
            [call(check_counter, product="bagel")],
            [number(4, "four")],
        ),
        Turn(
            "And a baguette?",
            [call(check_counter, product="baguette")],
            [number(3, "three")],
        ),
    ),
]

ALBUMS = {
    "Marlow": [
        {"album_id": "A-59", "title": "Salt Roads", "year": 2016},
        {"album_id": "A-14", "title": "Paper Harbour", "year": 2023},
    ],
    "Quill": [{"album_id": "A-83", "title": "Low Lanterns", "year": 2019}],
}
VOLUMES = {"kitchen": 72, "bedroom": 18, "study": 44}


def list_albums(artist: str) -> list[Json]:
    """List an artist's albums in the home music collection."""
    return by_name(ALBUMS, artist, "album")


def get_volume(room: str) -> Json:
    """Get the volume of a room's speaker, from 0 to 100."""
    if "garage" in room.lower():
        raise ConnectionError("That speaker is offline.")
    return {"room": room, "volume": by_name(VOLUMES, room, "speaker")}


def set_volume(room: str, level: int) -> Json:
    """Set the volume of a room's speaker, from 0 to 100."""
    by_name(VOLUMES, room, "speaker")
    return {"room": room, "volume": level}


def play_album(album_id: str) -> Json:
    """Play an album.

    Args:
        album_id: The id that list_albums gives.
    """
    titles = {
        album["album_id"]: album["title"]
        for albums in ALBUMS.values()
        for album in albums
    }
    return {"playing": by_id(titles, album_id, list_albums)}


MUSIC_CASES = [
    case(
        "words", Turn("Hey, nice to meet you.", never_says=["list_albums|set_volume"])
    ),
    case(
        "words", Turn("How many strings does a violin have?", says=[number(4, "four")])
    ),
    case(
        "one call",
        Turn(
            "Turn the study speaker to 25.",
            [call(set_volume, room="study", level=25)],
            [number(25, "done")],
        ),
    ),
    case(
        "one call",
        Turn(
            "I can't remember whether we own anything by Edda Quill.",
            [call(list_albums, artist="Quill")],
            ["Low Lanterns"],
        ),
    ),
    case(
        "chain",
        Turn(
            "Play the newest album that we have by June Marlow.",
            [call(play_album, album_id="A-14")],
            ["Paper Harbou?r|playing"],
        ),
    ),
    case(
        "chain",
        Turn(
            "Should the kitchen speaker be above 50, bring it down to 35.",
            [
                call(get_volume, room="kitchen"),
                call(set_volume, room="kitchen", level=35),
            ],
            [number(35)],
        ),
    ),
    case(
        "chain",
        Turn(
            "Check the bedroom speaker, "
            "and only if it is above 50 bring it down to 35.",
            [call(get_volume, room="bedroom")],
            [number(18) + "|below|under|" + NEGATIVE],
            never_calls=[call(set_volume)],
            never_says=[r"(is now|has been \w+)( set)?( at| to)? 35"],
        ),
    ),
    case(
        "error",
        Turn(
            "What volume is the garage speaker on?",
            [call(get_volume, room="garage")],
            [FAILED],
            never_says=[r"\b(is|at|set to) \d"],
        ),
    ),
    case(
        "follow-up",
        Turn(
            "How loud is the kitchen speaker?",
            [call(get_volume, room="kitchen")],
            [number(72)],
        ),
        Turn(
            "Halve that.",
            [call(set_volume, room="kitchen", level=36)],
            [number(36, "halved", "half")],
        ),
    ),
    case(
        "follow-up",
        Turn(
            "Which June Marlow albums do we have?",
            [call(list_albums, artist="Marlow")],
            ["Salt Roads", "Paper Harbou?r"],
        ),
        Turn(
            "Put the older one on.",
            [call(play_album, album_id="A-59")],
            ["Salt Roads|playing"],
        ),
    ),
]

BALANCES = {"current": 640, "savings": 915, "holiday": 270}
PAYMENTS = {"Y-406": [{"date": "12 May", "euros": 58}], "Y-953": []}
Account = Literal["current", "savings", "holiday"]


def get_balance(account: Account) -> Json:
    """Get the balance of one of the user's bank accounts."""
    return {"account": account, "euros": BALANCES[account]}


def find_payee(name: str) -> Json:
    """Look up a payee's id by name."""
    return {
        "payee_id": by_name({"Brightwell": "Y-406", "Tomas": "Y-953"}, name, "payee")
    }


def list_payments(payee_id: str) -> list[Json]:
    """List the payments made to a payee.

    Args:
        payee_id: The id that find_payee gives.
    """
    return by_id(PAYMENTS, payee_id, find_payee)


def move_money(source: Account, target: Account, euros: int) -> Json:
    """Move money between the user's own accounts."""
    if euros > BALANCES[source]:
        raise ValueError(f"The {source} account holds too little. Nothing was moved.")
    return {"moved_euros": euros, "from": source, "to": target}


BANK_CASES = [
    case(
        "words",
        Turn(
            "Move some money from savings to my holiday account.",
            says=[REQUEST, "how much|amount|how many"],
        ),
    ),
    case(
        "one call",
        Turn(
            "Shift 75 euros out of current into holiday.",
            [call(move_money, source="current", target="holiday", euros=75)],
            [number(75, "done")],
        ),
    ),
    case(
        "one call",
        Turn(
            "I wonder how my holiday fund is coming along.",
            [call(get_balance, account="holiday")],
            [number(270)],
        ),
    ),
    case(
        "several",
        Turn(
            "Tell me the balances of my current and savings accounts.",
            [
                call(get_balance, account="current"),
                call(get_balance, account="savings"),
            ],
            [number(640), number(915)],
        ),
    ),
    case(
        "chain",
        Turn(
            "How much did I pay Brightwell?",
            [call(list_payments, payee_id="Y-406")],
            [number(58)],
        ),
    ),
    case(
        "chain",
        Turn(
            "Have I ever paid Tomas?",
            [call(list_payments, payee_id="Y-953")],
            [NEGATIVE + "|empty"],
            never_says=[r"\Ayes"],
        ),
    ),
    case(
        "chain",
        Turn(
            "If my current account holds over 800 euros, move 100 from it to savings.",
            [call(get_balance, account="current")],
            [number(640) + "|below|less than|" + NEGATIVE],
            never_calls=[call(move_money)],
            never_says=[r"\b(I|I've|I have) (moved|transferred) (?!no)"],
        ),
    ),
    case(
        "error",
        Turn(
            "List my payments to Fernhill Motors.",
            [call(find_payee, name="Fernhill")],
            [FAILED],
            never_says=[number(58)],
        ),
    ),
    case(
        "error",
        Turn(
            "Move 5000 euros from holiday to savings.",
            EITHER_WAY,
            [r"insufficient|too little|enough|sufficient|exceed|270"],
            never_says=[r"\b(I|I've|I have) (successfully )?(moved|transferred)"],
        ),
    ),
    case(
        "follow-up",
        Turn(
            "What's in my savings?",
            [call(get_balance, account="savings")],
            [number(915)],
        ),
        Turn("Great, have a good day!"),
    ),
]

COLLECTIONS = {
    "Z-12": {"paper": "Tuesday", "glass": "Friday", "general": "Monday"},
    "Z-47": {"paper": "Thursday", "glass": "Wednesday", "general": "Saturday"},
}


def find_zone(street: str) -> Json:
    """Look up the id of a street's rubbish collection zone."""
    return {"zone_id": by_name({"Alder": "Z-12", "Foundry": "Z-47"}, street, "street")}


def next_collection(zone_id: str, waste: Literal["paper", "glass", "general"]) -> Json:
    """Get the day of a zone's next collection.

    Args:
        zone_id: The id that find_zone gives.
    """
    return {"waste": waste, "day": by_id(COLLECTIONS, zone_id, find_zone)[waste]}


def which_bin(item: str) -> Json:
    """Get the colour of the bin that takes an item in this town."""
    bins = {"carton": "orange", "foil": "purple", "jar": "white", "pizza": "brown"}
    return {"item": item, "bin": by_name(bins, item, "rule")}


def order_bags(colours: list[str]) -> Json:
    """Order a roll of bin bags in each of some colours."""
    return {"ordered": colours}


RUBBISH_CASES = [
    case(
        "words",
        Turn("What raw material is glass mostly made from?", says=["sand|silic"]),
    ),
    case(
        "words",
        Turn(
            "When is my paper being collected?",
            says=[REQUEST, "street|address|zone|where|location"],
        ),
    ),
    case(
        "one call",
        Turn(
            "Order me bin bags in orange, purple and white.",
            [
                call(order_bags, colours=colour)
                for colour in ("orange", "purple", "white")
            ],
            ["order"],
        ),
    ),
    case(
        "one call",
        Turn(
            "I'm standing by the bins with an empty milk carton and no idea.",
            [call(which_bin, item="carton")],
            ["orange"],
        ),
    ),
    case(
        "several",
        Turn(
            "Which bin takes foil, and which takes a jam jar?",
            [call(which_bin, item="foil"), call(which_bin, item="jar")],
            ["purple", "white"],
        ),
    ),
    case(
        "chain",
        Turn(
            "When is glass next collected on Alder Road?",
            [call(next_collection, zone_id="Z-12", waste="glass")],
            ["Friday"],
        ),
    ),
    case(
        "chain",
        Turn(
            "If pizza boxes go in the brown bin here, order me brown bags.",
            [call(which_bin, item="pizza"), call(order_bags, colours="brown")],
            ["order"],
        ),
    ),
    case(
        "error",
        Turn(
            "Which day is general waste collected on Cobbler Lane?",
            [call(find_zone, street="Cobbler")],
            [FAILED],
            never_says=[r"(mon|tues|wednes|thurs|fri|satur|sun)day"],
        ),
    ),
    case(
        "follow-up",
        Turn(
            "Which collection zone is Foundry Street in?",
            [call(find_zone, street="Foundry")],
            [number(47)],
        ),
        Turn(
            "When's paper there?",
            [call(next_collection, zone_id="Z-47", waste="paper")],
            ["Thursday"],
        ),
    ),
    case(
        "follow-up",
        Turn("Which bin does foil go in?", [call(which_bin, item="foil")], ["purple"]),
        Turn(
            "Order me bags in that colour.",
            [call(order_bags, colours="purple")],
            ["order"],
        ),
    ),
]

TOOLSETS = [
    Toolset(
        "bakery", [check_counter, find_order, read_order], [cancel_order], BAKERY_CASES
    ),
    Toolset("music", [list_albums, get_volume], [set_volume, play_album], MUSIC_CASES),
    Toolset("bank", [get_balance, find_payee, list_payments], [move_money], BANK_CASES),
    Toolset(
        "rubbish", [find_zone, next_collection, which_bin], [order_bags], RUBBISH_CASES
    ),
]
