"""A tool that acts. It sends nothing: each email becomes a file in a folder."""

import re
from email.message import EmailMessage
from email.policy import SMTP
from pathlib import Path
from time import time_ns
from uuid import uuid4

from coursekit.calling import acts
from coursekit.errors import ToolError, check_length

OUTBOX = Path("outbox")
# One plain address. With no space, comma or line break in it, it cannot add a second
# reader or a header.
ADDRESS = re.compile(r"[\w+'-]+(\.[\w+'-]+)*@[\w-]+(\.[\w-]+)+", re.ASCII)


@acts
def send_email(to: str, body: str) -> dict[str, str]:
    """Send an email.

    Args:
        to: The email address.
        body: The text of the email.
    """
    check_length("address", to, 254)
    check_length("body", body, 20_000)
    address = to.strip()
    if not ADDRESS.fullmatch(address):
        raise ToolError(
            "Give exactly one plain email address, such as name@example.com."
        )

    message = EmailMessage(SMTP)
    message["From"] = "assistant@example.com"
    message["To"] = address
    message["Subject"] = "From your course assistant"
    message.set_content(body)

    save(message)
    return {"to": address, "status": "saved in the outbox"}


def save(message: EmailMessage) -> None:
    """Write a message to the outbox, as a file that a mail program can open."""
    # The time keeps the files in order, and the random part keeps them apart.
    name = f"{time_ns()}-{uuid4().hex[:6]}.eml"
    OUTBOX.mkdir(exist_ok=True)
    (OUTBOX / name).write_bytes(bytes(message))
