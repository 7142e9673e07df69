"""From a Python function to the JSON that describes it to a model."""

import inspect
import json
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from typing import Any, get_args, get_type_hints

import docstring_parser
from pydantic import PydanticUserError, TypeAdapter
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema

Json = dict[str, Any]
Function = Callable[..., Any]

VALID_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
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
NESTING = "anyOf oneOf allOf items prefixItems additionalProperties propertyNames".split()  # noqa: SIM905
NOISE = ("title", "default", "const", "oneOf", "discriminator", "$defs")
NOT_AT_THE_TOP = ("allOf", "anyOf", "oneOf", "not", "enum", "$ref")
STRICT_FORMATS = "date-time time date duration email hostname ipv4 ipv6 uuid".split()  # noqa: SIM905


def tool_schema(function: Function, *, strict: bool = False) -> Json:
    """An entry for `tools=`, from a function's type hints and docstring."""
    inner, _ = unbind(function)
    name = getattr(function, "__name__", getattr(inner, "__name__", "This"))
    documented = inner if function.__doc__ == partial.__doc__ else function
    try:
        hints, signature = read_hints(function), inspect.signature(inner).parameters
        text, notes = read_docstring(inspect.getdoc(documented) or "")
        written = get_type_hints(inner, include_extras=True)
        properties = {key: describe(hints[key], written[key], notes.get(key, "")) for key in hints}
    except NameError as error:
        raise TypeError(f"{name} cannot be a tool: {error}. Define or import it first.") from None
    except TypeError as error:
        raise TypeError(f"{name} cannot be a tool: {error}") from None
    for stray in notes.keys() - signature:
        warnings.warn(f"{name} has no parameter `{stray}`. Mend its docstring.", stacklevel=2)
    required = [key for key in hints if signature[key].default is inspect.Parameter.empty]
    parameters = {"type": "object", "properties": properties} | filled(required=required)
    body = filled(name=name, description=text, parameters=parameters)
    return {"type": "function", "function": acceptable(body, strict)}


def unbind(function: Function) -> tuple[Function, set[str]]:
    """The function inside any `functools.partial`, and the parameters that are bound."""
    outer = inspect.unwrap(function, stop=lambda f: isinstance(f, partial))
    if not isinstance(outer, partial):
        return function, set()
    inner, bound = unbind(outer.func)
    free = [name for name in inspect.signature(inner).parameters if name not in bound]
    return inner, bound | {*free[: len(outer.args)], *outer.keywords}


def read_docstring(doc: str) -> tuple[str, dict[str, str]]:
    """The description, and a note for each parameter."""
    parsed = docstring_parser.parse("\n" + "\n".join(SECTION.findall(doc)))
    if (parsed.description or "").strip():
        raise TypeError("write each docstring entry as an indented `name: description`.")
    notes = {
        name.strip(): " ".join((entry.description or "").split())
        for entry in parsed.params
        for name in entry.arg_name.split(",")
    }
    return re.sub(r"\n{3,}", "\n\n", SECTION.sub("", doc)).strip(), notes


def read_hints(function: Function) -> dict[str, TypeAdapter[Any]]:
    """For each parameter that the model fills in, pydantic's reading of its type hint."""
    function, bound = unbind(function)
    if not inspect.isroutine(inspect.unwrap(function)):
        raise TypeError("it is not a function. Write a function that uses it.")
    hints, adapters = get_type_hints(function, include_extras=True), {}
    for position, (name, p) in enumerate(inspect.signature(function).parameters.items()):
        if name in bound or position == 0 and name in ("self", "cls"):
            continue
        if p.kind not in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY):
            raise TypeError(f"a model passes arguments by name. Make `{name}` a named parameter.")
        if name not in hints:
            raise TypeError(f"`{name}` has no type hint. Add one, such as `{name}: str`.")
        if isinstance(p.default, FieldInfo):
            raise TypeError(f"move Field into the hint: `{name}: Annotated[..., Field(...)]`.")
        try:
            adapters[name] = TypeAdapter(hints[name])
            adapters[name].json_schema()
        except PydanticUserError:
            raise TypeError(f"`{name}` needs a JSON type, such as str, list or a model.") from None
    return adapters


def describe(adapter: TypeAdapter[Any], hint: Any, note: str) -> Json:
    """One parameter's schema. A note that ends in `(choices: [...])` gives it an enum."""
    full = adapter.json_schema(schema_generator=SchemaWriter)
    schema = compact(full, full.get("$defs", {}))
    if match := CHOICES.search(note):
        target = schema.setdefault("items", {}) if "array" in types(schema) else schema
        try:
            target["enum"] = json.loads(match[1])
        except ValueError:
            raise TypeError('write choices as a JSON list: (choices: ["a", "b"]).') from None
        target |= or_null(target) if "null" in types(target) else {}
    return with_texts(schema, [CHOICES.sub("", note), *texts_in(hint)])


def texts_in(hint: Any) -> list[str]:
    """The text in `Annotated[int, "In minutes."]`, which pydantic passes over."""
    own = [item for item in getattr(hint, "__metadata__", ()) if isinstance(item, str)]
    return own + [text for inner in get_args(hint) for text in texts_in(inner)]


def with_texts(schema: Json, texts: list[str]) -> Json:
    different = dict.fromkeys(filter(None, [*texts, schema.get("description")]))
    return schema | filled(description=" ".join(different))


class SchemaWriter(GenerateJsonSchema):
    def decimal_schema(self, schema: Any) -> Json:
        return {"type": "number"}  # Pydantic's own form changes from version to version.

    def generate_inner(self, schema: Any) -> Json:
        written = super().generate_inner(schema)
        if "cls" in schema:  # a model, a dataclass or a TypedDict, whose fields may have texts
            with suppress(NameError, RuntimeError):
                hints = get_type_hints(schema["cls"], include_extras=True)
                fields = self.resolve_ref_schema(written).get("properties", {})
                for key in fields:
                    fields[key] = with_texts(fields[key], texts_in(hints.get(key)))
        return written


def compact(schema: Json, definitions: Json) -> Json:
    """A schema in few tokens and in one fixed form, whichever version of pydantic wrote it."""
    schema = dict(schema)
    if name := schema.pop("$ref", "").rpartition("/")[2]:
        inside = definitions | {name: {"type": "object"}}  # This ends a recursive model.
        return compact(definitions.get(name, {}) | schema, inside)
    schema |= filled(enum="const" in schema and [schema["const"]], anyOf=schema.get("oneOf"))
    schema = {key: value for key, value in schema.items() if key not in NOISE}
    schema = map_children(schema, lambda child: compact(child, definitions))
    if "properties" not in schema and schema.get("additionalProperties") is True:
        del schema["additionalProperties"]
    if len(schema.get("anyOf", [])) == 2 and schema["anyOf"][1] == {"type": "null"}:
        schema = or_null(schema.pop("anyOf")[0]) | schema
    return {key: schema[key] for key in [*KEYWORDS, *sorted(schema)] if key in schema}


def acceptable(body: Json, strict: bool = False, without: Collection[str] = ()) -> Json:
    """A tool's description in a form that OpenAI accepts, less the parameters in `without`."""
    if not VALID_NAME.fullmatch(name := body.get("name", "")):
        raise ValueError(f"{name!r} cannot name a tool. Use 1 to 64 ASCII letters, digits or _.")
    body = not_null(body)
    if "parameters" not in body and not strict:
        return body
    schema: Json = with_items(not_null(body.get("parameters", {}))) | {"type": "object"}
    fields = {k: v for k, v in schema.get("properties", {}).items() if k not in without}
    if required := schema.get("required", []):
        schema["required"] = [key for key in required if key not in without]
    if not strict:
        return body | {"parameters": schema | {"properties": fields}}
    # A strict call cannot leave an argument out, so null stands for that.
    fields = {key: rule if key in required else or_null(rule) for key, rule in fields.items()}
    return body | {"parameters": make_strict(schema | {"properties": fields}, name), "strict": True}


def as_one_object(schema: Json, root: Json) -> Json:
    """OpenAI refuses `allOf` and its like at the top, so the fields of the parts go there."""
    definitions = root.get("definitions", {}) | root.get("$defs", {})
    named = definitions.get(schema.get("$ref", "").rpartition("/")[2])
    needed = [as_one_object(part, root) for part in [named, *schema.get("allOf", [])] if part]
    choices = [as_one_object(p, root) for key in ("anyOf", "oneOf") for p in schema.get(key, [])]
    rules = defaultdict(list)
    for part in needed + choices:
        for key, rule in part["properties"].items():
            rules[key].append(rule)
    fields = {
        key: found[0] if len(found) == 1 else {"anyOf": found} for key, found in rules.items()
    }
    required = dict.fromkeys(key for part in [schema, *needed] for key in part.get("required", []))
    rest = {key: value for key, value in schema.items() if key not in NOT_AT_THE_TOP}
    return rest | {"properties": fields | rest.get("properties", {})} | filled(required=[*required])


def with_items(schema: Json) -> Json:
    schema = map_children(schema, with_items)
    return schema | {"items": schema.get("items", {})} if "array" in types(schema) else schema


def make_strict(schema: Json, name: str) -> Json:
    """OpenAI's strict form: every object requires all its properties and allows no others."""
    schema = {key: value for key, value in schema.items() if key in KEYWORDS}
    schema = map_children(schema, lambda child: make_strict(child, name))
    if schema.get("format") not in STRICT_FORMATS:
        schema.pop("format", None)
    if "properties" in schema:
        return schema | {"required": list(schema["properties"]), "additionalProperties": False}
    is_scalar = "type" in schema and {"object", "array"}.isdisjoint(types(schema))
    if not (is_scalar or any(key in schema for key in ("enum", "anyOf", "items", "$ref"))):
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
    for key, value in schema.items():
        if key in ("properties", "patternProperties", "$defs", "definitions"):
            copy[key] = {name: apply(child) for name, child in value.items()}
        elif key in NESTING:
            copy[key] = apply(value)
    return copy


def or_null(schema: Json) -> Json:
    """The same schema, also allowing null."""
    wider = schema | filled(type=types(schema))
    for key, null in (("type", "null"), ("enum", None), ("anyOf", {"type": "null"})):
        if key in wider and null not in wider[key]:
            wider[key] = [*wider[key], null]
    return wider


def types(schema: Json) -> list[str]:
    kind = schema.get("type", [])
    return [kind] if isinstance(kind, str) else list(kind)


def not_null(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if value is not None}


def filled(**fields: Any) -> Json:
    """The fields that hold something: a server may refuse a null or an empty list."""
    return {key: value for key, value in fields.items() if value}
