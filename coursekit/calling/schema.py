"""From a Python function to the JSON that describes it to a model."""

import inspect
import json
import re
import warnings
from collections.abc import Callable, Collection
from functools import partial
from typing import Any, get_args, get_type_hints

import docstring_parser
from pydantic import PydanticUserError, TypeAdapter
from pydantic.fields import FieldInfo

from coursekit.support.data import VALID_NAME, Function, Json, drop_empty

CHOICES = re.compile(r"\s*\(choices:\s*(\[.*\])\s*\)\.?$", re.IGNORECASE)
SECTION = re.compile(  # what a docstring says of its parameters and its result, in three styles
    r"^(?:Args|Arguments|Parameters|Params|Returns):[ ]*(?:\n+[ ].*)+"  # Google
    r"|^(?:Parameters|Returns)\n-+(?:\n+(?:[ ].*|[\w, ]+ :.*|\w+:.+|\S+)$(?!\n---))+"  # NumPy
    r"|^:(?:param|type|returns?|rtype)\b.*(?:\n+[ ].*)*",  # Sphinx
    re.MULTILINE,
)
KEYWORDS = """type enum anyOf items prefixItems properties required additionalProperties minimum
    maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems
    pattern format description const $ref $defs definitions""".split()  # noqa: SIM905
NOISE = ("title", "default", "const", "oneOf", "discriminator", "$defs")
STRICT_FORMAT = re.compile("date-time|time|date|duration|email|hostname|ipv4|ipv6|uuid")


def tool_schema(function: Function, *, strict: bool = False) -> Json:
    """An entry for `tools=`, from a function's type hints and docstring."""
    inner, _ = unbind(function)
    name = getattr(function, "__name__", getattr(inner, "__name__", "This"))
    documented = inner if function.__doc__ == partial.__doc__ else function
    try:
        hints, signature = read_hints(function), inspect.signature(inner).parameters
        text, notes = read_docstring(inspect.getdoc(documented) or "")
        properties = {
            key: describe(key, hints[key], notes.get(key, "")) for key in hints
        }
    except (NameError, TypeError) as error:
        raise TypeError(f"{name} cannot be a tool: {error}") from None
    for stray in notes.keys() - signature:
        warnings.warn(
            f"{name} has no parameter `{stray}`. Mend its docstring.", stacklevel=2
        )
    required = [
        key for key in hints if signature[key].default is inspect.Parameter.empty
    ]
    parameters = {"type": "object", "properties": properties} | drop_empty(
        required=required
    )
    return acceptable(
        drop_empty(name=name, description=text, parameters=parameters), strict
    )


def unbind(function: Function) -> tuple[Function, set[str]]:
    """The function inside any `functools.partial`, and the parameters that are bound."""
    outer = inspect.unwrap(function, stop=lambda f: isinstance(f, partial))
    if not isinstance(outer, partial):
        return function, set()
    inner, bound = unbind(outer.func)
    free = [name for name in inspect.signature(inner).parameters if name not in bound]
    return inner, bound | {*free[: len(outer.args)], *outer.keywords}


def read_hints(function: Function) -> Json:
    function, bound = unbind(function)
    if not inspect.isroutine(inspect.unwrap(function)):
        raise TypeError(
            "it is not a function. Write a function, or use Tool(function, schema)."
        )
    hints = get_type_hints(function, include_extras=True)
    signature = inspect.signature(function).parameters
    bound |= set(list(signature)[:1]) & {"self", "cls"}
    for name, p in ((name, p) for name, p in signature.items() if name not in bound):
        if p.kind not in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY):
            raise TypeError(
                f"a model passes arguments by name. Make `{name}` a named parameter."
            )
        if name not in hints:
            raise TypeError(
                f"`{name}` has no type hint. Add one, such as `{name}: str`."
            )
        if isinstance(p.default, FieldInfo):
            raise TypeError(
                f"move Field into the hint: `{name}: Annotated[..., Field(...)]`."
            )
    return {name: hints[name] for name in signature if name not in bound}


def read_docstring(doc: str) -> tuple[str, dict[str, str]]:
    parsed = docstring_parser.parse("\n" + "\n".join(SECTION.findall(doc)))
    if (parsed.description or "").strip():
        raise TypeError(
            "write each docstring entry as an indented `name: description`."
        )
    entries = {
        p.arg_name: " ".join((p.description or "").split()) for p in parsed.params
    }
    notes = {
        name.strip(): note
        for names, note in entries.items()
        for name in names.split(",")
    }
    return re.sub(r"\n{3,}", "\n\n", SECTION.sub("", doc)).strip(), notes


def describe(name: str, hint: Any, note: str) -> Json:
    """One parameter's schema. A note that ends in `(choices: [...])` gives it an enum."""
    try:
        full, match = TypeAdapter(hint).json_schema(), CHOICES.search(note)
        choices = match and json.loads(match[1])
    except PydanticUserError:
        raise TypeError(
            f"`{name}` needs a JSON type, such as str, list or a model."
        ) from None
    except ValueError:
        raise TypeError(
            'write choices as a JSON list: (choices: ["a", "b"]).'
        ) from None
    schema = compact(full, full.get("$defs", {}))
    if choices:
        target = schema.setdefault("items", {}) if "array" in types(schema) else schema
        target["enum"] = [*choices, None] if "null" in types(target) else choices
    texts = [CHOICES.sub("", note), *texts_in(hint), schema.get("description")]
    return schema | drop_empty(description=" ".join(dict.fromkeys(filter(None, texts))))


def texts_in(hint: Any) -> list[str]:
    """The text in `Annotated[int, "In minutes."]`, which pydantic passes over."""
    own = [item for item in getattr(hint, "__metadata__", ()) if isinstance(item, str)]
    return own + [text for inner in get_args(hint) for text in texts_in(inner)]


def compact(schema: Json, definitions: Json) -> Json:
    """A schema in few tokens and in one fixed form, whichever version of pydantic wrote it."""
    schema = dict(schema)
    if name := schema.pop("$ref", "").rpartition("/")[2]:
        inside = definitions | {
            name: {"type": "object"}
        }  # This ends a recursive model.
        return compact(definitions.get(name, {}) | schema, inside)
    schema |= drop_empty(
        enum="const" in schema and [schema["const"]], anyOf=schema.get("oneOf")
    )
    schema = {key: value for key, value in schema.items() if key not in NOISE}
    schema = map_children(schema, lambda child: compact(child, definitions))
    if "properties" not in schema and schema.get("additionalProperties") is True:
        del schema["additionalProperties"]
    if schema.get("anyOf", [])[1:] == [{"type": "null"}]:
        schema = or_null(schema.pop("anyOf")[0]) | schema
    return {key: schema[key] for key in [*KEYWORDS, *sorted(schema)] if key in schema}


def acceptable(body: Json, strict: bool = False, without: Collection[str] = ()) -> Json:
    """An entry for `tools=` in a form that OpenAI accepts, less the parameters in `without`."""
    if not VALID_NAME.fullmatch(name := body.get("name", "")):
        raise ValueError(
            f"{name!r} cannot name a tool. Use 1 to 64 ASCII letters, digits or _."
        )
    if "parameters" in body or strict:
        schema: Json = with_items(as_one_object(body.get("parameters", {}))) | {
            "type": "object"
        }
        fields = {
            key: rule
            for key, rule in schema["properties"].items()
            if key not in without
        }
        required = [key for key in schema.pop("required", []) if key not in without]
        if (
            strict
        ):  # A strict call cannot leave an argument out, so null stands for that.
            fields |= {key: or_null(fields[key]) for key in fields.keys() - required}
        schema |= {"properties": fields} | drop_empty(required=required)
        body = body | {"parameters": make_strict(schema, name) if strict else schema}
    return {"type": "function", "function": body | drop_empty(strict=strict)}


def as_one_object(schema: Json, root: Json | None = None) -> Json:
    """OpenAI refuses `allOf` and its like at the top, so the fields of the parts go there."""
    root, name = root or schema, schema.get("$ref", "").rpartition("/")[2]
    whole = (root.get("definitions", {}) | root.get("$defs", {})).get(name, {}) | schema
    whole = {
        key: value
        for key, value in whole.items()
        if key != "$ref" and value is not None
    }
    fields = dict(whole.get("properties", {}))
    for part in [
        part for key in ("allOf", "anyOf", "oneOf") for part in whole.pop(key, [])
    ]:
        for key, rule in as_one_object(part, root)["properties"].items():
            fields[key] = {"anyOf": [fields[key], rule]} if key in fields else rule
    return whole | {"properties": fields}


def with_items(schema: Json) -> Json:
    schema = map_children(schema, with_items)
    return (
        schema | {"items": schema.get("items", {})}
        if "array" in types(schema)
        else schema
    )


def make_strict(schema: Json, name: str) -> Json:
    """OpenAI's strict form: every object requires all its properties and allows no others."""
    schema = {key: value for key, value in schema.items() if key in KEYWORDS}
    schema = map_children(schema, lambda child: make_strict(child, name))
    if not STRICT_FORMAT.fullmatch(schema.get("format", "")):
        schema.pop("format", None)
    if "properties" in schema:
        return schema | {
            "required": list(schema["properties"]),
            "additionalProperties": False,
        }
    if "object" in types(schema) or schema.keys().isdisjoint(
        ["type", "enum", "anyOf", "$ref"]
    ):
        limit = "the strict form has no dict, tuple, Any or recursion. Use a model."
        raise TypeError(f"{name} cannot be a tool: {limit}")
    return schema


def map_children(schema: Json, change: Callable[[Json], Json]) -> Json:
    """A copy of a schema with `change` applied to each schema directly inside it."""

    def apply(child: Any) -> Any:
        if isinstance(child, list):
            return [apply(item) for item in child]
        return change(child) if isinstance(child, dict) else child

    copy = dict(schema)
    for key in copy.keys() & {"properties", "$defs", "definitions"}:
        copy[key] = {name: apply(child) for name, child in schema[key].items()}
    nesting = {
        "anyOf",
        "oneOf",
        "allOf",
        "items",
        "prefixItems",
        "additionalProperties",
    }
    return copy | {
        key: apply(schema[key]) for key in copy.keys() & {*nesting, "propertyNames"}
    }


def or_null(schema: Json) -> Json:
    wider = schema | drop_empty(type=types(schema))
    for key, null in (("type", "null"), ("enum", None), ("anyOf", {"type": "null"})):
        if key in wider and null not in wider[key]:
            wider[key] = [*wider[key], null]
    return wider


def types(schema: Json) -> list[str]:
    kind = schema.get("type", [])
    return [kind] if isinstance(kind, str) else list(kind)
