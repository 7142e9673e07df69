"""From a type hint to a short JSON Schema. Pydantic writes it, and we tidy it."""

from contextlib import suppress
from typing import Any, get_args, get_type_hints

from pydantic import BaseModel, PydanticUserError, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from coursekit.support.data import Json
from coursekit.support.schema_forms import KEYWORDS, map_children, or_null, strict_form

# These cost tokens and tell a model little. A default could also be a key.
LEFT_OUT = ("title", "default", "discriminator", "$defs")


def schema_for(name: str, hint: Any) -> Json:
    """Give a parameter's schema, or raise a TypeError if JSON cannot hold it."""
    try:
        schema = TypeAdapter(hint).json_schema(schema_generator=SchemaWriter)
    except PydanticUserError:
        examples = "such as str, list or a model"
        raise TypeError(f"`{name}` needs a JSON type, {examples}.") from None
    return tidy(schema, schema.get("$defs", {}))


def response_format_for(model: type[BaseModel]) -> Json:
    """Give the `response_format` that asks for a reply in a pydantic model's shape."""
    schema = schema_for("output", model)
    about: Json = {"name": "answer", "schema": schema}
    with suppress(TypeError):  # The strict form cannot say everything.
        about["schema"] = strict_form(schema, "output")
        about["strict"] = True
    return {"type": "json_schema", "json_schema": about}


def with_description(schema: Json, words: str, hint: Any) -> Json:
    """Give the schema with one description: `words`, the hint's text, and its own."""
    texts = []
    for text in [words, *annotated_texts(hint), schema.get("description")]:
        if text and text not in texts:
            texts.append(text)

    if not texts:
        return schema
    return {**schema, "description": " ".join(texts)}


def annotated_texts(hint: Any) -> list[str]:
    """Give the text in `Annotated[int, "In minutes."]`, which pydantic passes over."""
    notes = getattr(hint, "__metadata__", ())
    texts = [note for note in notes if isinstance(note, str)]
    for inner in get_args(hint):
        texts += annotated_texts(inner)
    return texts


class SchemaWriter(GenerateJsonSchema):
    """Pydantic's writer, which also reads the `Annotated` text on a class's fields."""

    def generate_inner(self, schema: Any) -> Json:
        written = super().generate_inner(schema)

        # A model, a dataclass and a TypedDict have "cls". The errors mean that the
        # class names one that is not defined yet, or not written yet.
        if "cls" in schema:
            with suppress(NameError, RuntimeError):
                self.describe_fields(schema["cls"], self.resolve_ref_schema(written))
        return written

    def describe_fields(self, owner: type, schema: Json) -> None:
        properties = schema.get("properties", {})
        model_fields = getattr(owner, "model_fields", {})

        for name, hint in get_type_hints(owner, include_extras=True).items():
            key = getattr(model_fields.get(name), "alias", None) or name
            if key in properties and annotated_texts(hint):
                properties[key] = with_description(properties[key], "", hint)


def tidy(schema: Json, definitions: Json) -> Json:
    """Give a schema in few tokens, and in one form on every version of pydantic."""
    if "$ref" in schema:
        return tidy_reference(schema, definitions)

    schema = {key: value for key, value in schema.items() if key not in LEFT_OUT}
    if "const" in schema:
        schema["enum"] = [schema.pop("const")]
    if "oneOf" in schema:
        schema["anyOf"] = schema.pop("oneOf")
    if "properties" not in schema and schema.get("additionalProperties") is True:
        del schema["additionalProperties"]

    schema = map_children(schema, lambda child: tidy(child, definitions))

    # `str | None` becomes "type": ["string", "null"].
    options = schema.get("anyOf", [])
    if len(options) == 2 and options[1] == {"type": "null"}:
        del schema["anyOf"]
        schema = {**or_null(options[0]), **schema}

    order = [*KEYWORDS, *sorted(schema)]
    return {key: schema[key] for key in order if key in schema}


def tidy_reference(schema: Json, definitions: Json) -> Json:
    """Give the schema with its "$ref" replaced by what that names."""
    name = schema["$ref"].rpartition("/")[2]
    own_keywords = {key: value for key, value in schema.items() if key != "$ref"}
    inlined = {**definitions.get(name, {}), **own_keywords}

    # Inside itself, a recursive model is any object. Otherwise this would never end.
    return tidy(inlined, {**definitions, name: {"type": "object"}})
