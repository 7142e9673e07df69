"""Stand-ins for the services: each takes a query and replies in its service's own shape."""

import json
from importlib.resources import files
from typing import Any

DATE = "2026-12-31"

Query = dict[str, str]
Reply = tuple[int, dict[str, Any]]  # An HTTP status and a JSON body.


def read(name: str) -> Any:
    return json.loads(files(__name__).joinpath(f"{name}.json").read_bytes())


def catalog(query: Query) -> Reply:
    """Like the Catalog API, this matches literal tags: `azure` does not find `azure-devops`."""
    sample = read("catalog")
    types = query["type"].split(",") if "type" in query else list(sample)
    if not set(types) <= set(sample):
        message = f"The sample has only these types: {', '.join(sample)}."
        return 400, {"ErrorCode": "BadRequest", "Message": message}

    def passes(module: dict[str, Any], name: str) -> bool:
        tags = [module["uid"]] if name == "uid" else module.get(f"{name}s", [])
        return name not in query or any(wanted in tags for wanted in query[name].split(","))

    filters = ("uid", "level", "role", "product", "subject")
    sample["modules"] = [m for m in sample["modules"] if all(passes(m, f) for f in filters)]
    return 200, {name: sample[name] for name in types}
