"""Take a schema as people write it or copy it from an API's description."""

from coursekit.support.data import Json, without_blanks
from coursekit.support.schema_forms import map_children, or_null


def mend(about: Json) -> Json:
    """Give a tool's description in JSON Schema's own words, or say what is broken."""
    if "parameters" not in about:
        return about

    parameters = {
        key: value for key, value in about["parameters"].items() if value is not None
    }
    parameters.pop("nullable", None)  # The arguments themselves are always an object.
    refuse_broken_references(about.get("name", "This"), parameters)
    return {**about, "parameters": with_nulls_allowed(parameters)}


def with_nulls_allowed(schema: Json) -> Json:
    """Give the schema with OpenAPI 3.0's `"nullable": true` in JSON Schema's words."""
    schema = map_children(schema, with_nulls_allowed)
    if schema.pop("nullable", False) is not True:
        return schema

    # These would refuse null whatever "type" says, so null becomes a second option.
    if schema.keys() & {"$ref", "allOf", "oneOf", "const"}:
        words = without_blanks({"description": schema.pop("description", None)})
        return {"anyOf": [schema, {"type": "null"}], **words}
    return or_null(schema)


def refuse_broken_references(tool_name: str, parameters: Json) -> None:
    """Raise a ValueError if a "$ref" names anything that is not in the schema."""
    references = references_in(parameters)
    if not references:
        return

    from referencing import Registry
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    # With an empty registry, nothing is fetched.
    resolver = Registry().resolver_with_root(DRAFT202012.create_resource(parameters))
    for reference in references:
        try:
            resolver.lookup(reference)
        except Unresolvable:
            raise ValueError(
                f'{tool_name} cannot be a tool: its "$ref" {reference} leads nowhere. '
                "Put the schema that it names in its place."
            ) from None


def references_in(schema: Json) -> list[str]:
    found = [schema["$ref"]] if "$ref" in schema else []

    def collect(child: Json) -> Json:
        found.extend(references_in(child))
        return child

    map_children(schema, collect)
    return found
