"""Keep credentials out of an error's text, which a model reads and a notebook stores."""

import os
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, quote_plus

from dotenv import dotenv_values

# Every value of a query, since a key can go by any name: appid, code, sig.
IN_URL = re.compile(r"(?P<keep>://)[^\s/]+(?=@)|(?P<name>[?&][\w.%\[\]-]+=)[^\s&\"'<>]+")
SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH|WEBHOOK|APP_?ID|_(PAT|PWD|DSN)$")
PUBLIC_NAME = re.compile(r"(MODEL|DEPLOYMENT|VERSION|HOME|BASE_URL|ENDPOINT)$")
SHORTEST = 6  # Shorter values, such as the key "none", would blank out ordinary words.


def redact(text: str) -> str:
    forms = {form for s in secrets() for form in (s, quote(s), quote_plus(s), repr(s)[1:-1])}
    for form in sorted(forms, key=len, reverse=True):
        text = text.replace(form, "***")
    return IN_URL.sub(r"\g<keep>\g<name>***", text)


def secrets() -> set[str]:
    """What is named like a secret, and whatever else in a `.env` has a digit, as keys do."""
    found = [value for name, value in os.environ.items() if SECRET_NAME.search(name.upper())]
    folders = [Path.cwd(), *Path.cwd().parents, Path(os.environ.get("COURSEKIT_PROJECT", ""))]
    named = os.environ.get("COURSEKIT_ENV_FILE")
    for path in [Path(named)] if named else [folder / ".env" for folder in folders]:
        with suppress(OSError), path.open(encoding="utf-8-sig", errors="replace") as file:
            for name, value in dotenv_values(stream=file).items():
                like_a_key = re.search(r"\d", value or "") and not PUBLIC_NAME.search(name.upper())
                if value and (like_a_key or SECRET_NAME.search(name.upper())):
                    found.append(value)
    return {value.strip() for value in found if len(value.strip()) >= SHORTEST}
