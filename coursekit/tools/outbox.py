"""An email tool that sends nothing: each message becomes a file that a mail program can open."""

import re
from email.message import EmailMessage
from email.policy import SMTP
from pathlib import Path
from time import time_ns
from uuid import uuid4

from coursekit.calling import acts
from coursekit.errors import ToolError, check_length

OUTBOX = Path("outbox")
# One plain address. With no space, comma or line break in it, it cannot add a reader or a header.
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
    if not ADDRESS.fullmatch(to := to.strip()):
        raise ToolError(
            "Give exactly one plain email address, such as name@example.com."
        )
    message = EmailMessage(SMTP)
    message["From"], message["To"] = "assistant@example.com", to
    message["Subject"] = "From your course assistant"
    message.set_content(body)
    OUTBOX.mkdir(exist_ok=True)
    (OUTBOX / f"{time_ns()}-{uuid4().hex[:6]}.eml").write_bytes(bytes(message))
    return {"to": to, "status": "saved in the outbox"}
