"""Tools that no lesson uses, over made-up data, for the conversation benchmark."""

from typing import Any


def look_up(table: dict[str, Any], key: str, what: str) -> Any:
    for name, value in table.items():
        if name.lower() == key.lower().strip():
            return value
    raise ValueError(f"There is no {what} '{key}'.")


def get_manager(employee: str) -> dict[str, str]:
    """Get the name of an employee's manager.

    Args:
        employee: The employee's name.
    """
    return {"manager": look_up({"Ines": "Tariq", "Wen": "Olga"}, employee, "employee")}


def get_phone_number(name: str) -> dict[str, str]:
    """Get a colleague's phone number.

    Args:
        name: The colleague's name.
    """
    numbers = {"Tariq": "555-0142", "Olga": "555-0177", "Ines": "555-0110", "Wen": "555-0163"}
    return {"phone": look_up(numbers, name, "colleague")}


def find_flight(destination: str) -> dict[str, str]:
    """Find the next flight to a city.

    Args:
        destination: The city.
    """
    flights = {"Rome": ("AZ417", "09:40"), "Cairo": ("MS802", "14:15"), "Lisbon": ("TP55", "18:05")}
    number, leaves = look_up(flights, destination, "flight to")
    return {"flight_number": number, "leaves": leaves}


def get_gate(flight_number: str) -> dict[str, str]:
    """Get the departure gate of a flight.

    Args:
        flight_number: The flight's number.
    """
    return {"gate": look_up({"AZ417": "B12", "MS802": "C7", "TP55": "A3"}, flight_number, "flight")}


def get_latest_order(customer: str) -> dict[str, str]:
    """Get a customer's most recent order.

    Args:
        customer: The customer's name.
    """
    orders = {"Priya": ("K-204", "desk lamp"), "Jonas": ("K-377", "kettle")}
    order_id, item = look_up(orders, customer, "customer")
    return {"order_id": order_id, "item": item}


def track_order(order_id: str) -> dict[str, str]:
    """Find out where an order is now.

    Args:
        order_id: The order's id.
    """
    places = {"K-204": "Leeds depot", "K-377": "Hamburg port", "K-150": "Dublin airport"}
    return {"location": look_up(places, order_id, "order")}


def get_price(item: str) -> dict[str, float]:
    """Get the price of an item in the shop.

    Args:
        item: The item's name.
    """
    prices = {"desk lamp": 34.5, "kettle": 27, "toaster": 41}
    return {"price_in_euros": look_up(prices, item, "item")}


def find_book(title: str) -> dict[str, str]:
    """Look up a book in the library's catalogue.

    Args:
        title: The book's title.
    """
    books = {"Dune": ("B771", "Frank Herbert"), "Emma": ("B208", "Jane Austen")}
    book_id, author = look_up(books, title, "book")
    return {"book_id": book_id, "author": author}


def count_copies(book_id: str) -> dict[str, int]:
    """Count the copies of a book that are on the shelf.

    Args:
        book_id: The book's id in the catalogue.
    """
    return {"copies": look_up({"B771": 4, "B208": 9, "B333": 6}, book_id, "book with the id")}


def set_thermostat(room: str, degrees: int) -> dict[str, Any]:
    """Set the temperature of a room.

    Args:
        room: The room's name.
        degrees: The temperature in Celsius.
    """
    if degrees > 30:
        raise ValueError("The highest setting is 30 degrees.")
    return {"room": room, "set_to": degrees}


def get_battery_level(device: str) -> dict[str, int]:
    """Get the battery level of a device in the house.

    Args:
        device: The device's name.
    """
    return {"percent": look_up({"doorbell": 63, "smoke alarm": 18}, device, "device")}
