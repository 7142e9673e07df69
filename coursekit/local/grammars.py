"""Grammars with which llama.cpp forbids every token that would break a reply's shape."""

import json
import re
from typing import Any

from llguidance import LLMatcher

from coursekit.local.protocol import Json, Refusal

# With free whitespace, a model can write spaces until it runs out of tokens.
ONE_LINE = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
# Forced text is cut into tokens in a way that the model has never seen, and it then loses its way.
HEADER = '%llguidance {"no_forcing": true}'
END_OF_CALL = r"/\}[,\]]/"  # after the arguments, "}," promises another call and "}]" does not


def one_of(texts: list[str]) -> str:
    return lark(" | ".join(map(literal, texts)))


def exactly(text: str) -> str:
    """Here the text is forced, so that it is cut into tokens as a prompt would be."""
    return f"%llguidance {{}}\nstart: {literal(text)}"


def for_json(schema: Json) -> str:
    return lark("value", value=json_rule(schema))


def for_arguments(schema: Json | None) -> str:
    """A space, a call's arguments, and the end of the call.

    The required arguments come first and the others in any order. In the schema's own order, a
    model that starts with the last could not go back for the first.
    """
    schema = schema or {"type": "object", "properties": {}}
    properties, required = schema.get("properties"), schema.get("required", [])
    refers_to_itself = re.search(r'"\$ref": "#(?!/\$defs/|/definitions/)', json.dumps(schema))
    if not properties or refers_to_itself or not set(required) <= set(properties):
        return lark(f'" " value {END_OF_CALL}', value=json_rule(schema))
    shared = {key: schema[key] for key in ("$defs", "definitions") if key in schema}
    values, pairs = {}, {}
    for number, (name, value) in enumerate(properties.items()):
        values[f"value{number}"] = json_rule(shared | (value if isinstance(value, dict) else {}))
        pairs[name] = f"{literal(json.dumps(name, ensure_ascii=False) + ': ')} value{number}"
    members = ' ", " '.join(pair for name, pair in pairs.items() if name in required)
    if optional := [pair for name, pair in pairs.items() if name not in required]:
        any_one = f"({' | '.join(optional)})"
        more = f'(", " {any_one}){{0,{len(optional)}}}'
        members = f"{members} {more}" if members else f"({any_one} {more})?"
    return lark(f'" {{" {members} "}}" {END_OF_CALL}', **values)


def lark(start: str, **rules: str) -> str:
    lines = [f"{name}: {rule}" for name, rule in {"start": start, **rules}.items()]
    grammar = "\n".join([HEADER, *lines])
    if fault := LLMatcher.validate_grammar(grammar):  # llama.cpp would go on with no grammar
        cause = re.split(r"\n +\d+ \|", fault)[0].partition("): ")[2]  # less the grammar's listing
        raise Refusal(f"Invalid schema: {cause}", "schema")
    return grammar


def literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def json_rule(schema: Json) -> str:
    return f"%json {json.dumps(closed(schema) | {'x-guidance': ONE_LINE | {'lenient': True}})}"


def closed(schema: Any) -> Any:
    """Where a schema lists properties, allow no others unless it says so: they are invented."""
    if isinstance(schema, list):
        return [closed(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    schema = {key: closed(part) for key, part in schema.items()}
    lists_properties = schema.get("type") == "object" and "properties" in schema
    return {"additionalProperties": False} | schema if lists_properties else schema
