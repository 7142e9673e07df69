"""What real OpenAPI descriptions need, beyond the ideas in lesson 17's cells.

Reading a description   read_description, operations_in
Making a tool's schema  look_up, for_a_request, parameters_for
Calling the API         send

It covers a description in one file, JSON bodies, and queries with plain values or
lists. Nothing here is about the school, so copy it to your own project as it is.
"""

import json
import re
from pathlib import Path
from zlib import crc32

import httpx2
from referencing import Registry, Resource

# Reading a description


def read_description(file):
    """Give the OpenAPI 3 description that is in a JSON or YAML file."""
    content = Path(file).expanduser().read_bytes()
    if Path(file).suffix.lower() != ".json":
        # Imported late, because the browser edition does not have it.
        # Not PyYAML, which reads the country NO as False and the time 12:30 as 750.
        from ruamel.yaml import YAML, reader

        try:
            loaded = YAML(typ="safe", pure=True).load(content)
        except reader.ReaderError:
            raise ValueError(f"{file} is not UTF-8 text. Save it as that.") from None
        content = json.dumps(loaded, default=str)  # JSON has no dates.

    document = json.loads(content)
    if not isinstance(document, dict) or "openapi" not in document:
        raise ValueError(f"{file} is not OpenAPI 3. If it is Swagger 2, convert it.")
    return document


def operations_in(document):
    """Give every operation of a description, by the name that its tool will have."""
    operations = {}
    for path, entry in document["paths"].items():
        for method in ["get", "post", "put", "patch", "delete"]:
            if not path.startswith("/") or method not in entry:
                continue

            own = entry[method]
            place = method + path
            name = tool_name(own.get("operationId", place), place, operations)
            about = f"{own.get('summary') or ''} {own.get('description') or ''}"
            operations[name] = {
                "method": method.upper(),
                "path": path,
                "about": about.strip(),
                # All the methods of a path share that path's parameters.
                "parameters": entry.get("parameters", []) + own.get("parameters", []),
                "body": own.get("requestBody"),
            }
    return operations


def tool_name(text, place, taken):
    """Give a name that is not taken, of at most 64 letters, digits, _ and -."""
    name = re.sub(r"[^A-Za-z0-9-]+", "_", text)
    if len(name) > 64 or name in taken:
        # Unlike a counter, a checksum of the method and path stays as the API grows.
        return f"{name[:55]}_{crc32(place.encode()):08x}"
    return name


# Making a tool's schema


def look_up(address, document):
    """Give the part of a description that a $ref points to. It fetches nothing."""
    resolver = Registry().resolver_with_root(Resource.opaque(document))
    return resolver.lookup(address).contents


def for_a_request(schema):
    """Give one level of a schema, changed so that it refuses no correct request."""
    schema = dict(schema)
    # A value must fit only one choice of a oneOf. But every value fits the {} that
    # is left where a $ref is not written out.
    if "oneOf" in schema:
        schema["anyOf"] = schema.pop("oneOf")

    # One schema often describes both a request and its reply. A readOnly field, such
    # as a new id, is required only in the reply: the model must not have to invent it.
    if "properties" in schema and isinstance(schema.get("required"), list):
        fields = schema["properties"]
        schema["required"] = [
            name for name in schema["required"] if not is_read_only(fields.get(name))
        ]
    return schema


def is_read_only(field):
    """Tell whether only the API sets a field."""
    return isinstance(field, dict) and field.get("readOnly", False)


def inputs_of(operation):
    """Give the inputs in an operation's path, query and body, by name."""
    # Headers and cookies stay out, so that only your code can set them.
    inputs = [p for p in operation["parameters"] if p["in"] in ("path", "query")]

    if operation["body"]:
        content = operation["body"]["content"]
        # A content type may have an ending, such as "; charset=utf-8".
        kinds = {kind.partition(";")[0]: content[kind] for kind in content}
        as_json = kinds.get("application/json")
        if as_json is None:
            raise ValueError(f"The body of {operation['path']} is not plain JSON.")
        inputs.append({**operation["body"], **as_json, "name": "body"})

    return {field["name"]: field for field in inputs}


def parameters_for(operation):
    """Give the schema of a tool's arguments, with one property for each input."""
    inputs = inputs_of(operation)
    properties = {}
    for name, field in inputs.items():
        properties[name] = dict(field.get("schema", {}))
        if "description" in field:
            properties[name]["description"] = field["description"]

    return {
        "type": "object",
        "properties": properties,
        "required": [name for name, field in inputs.items() if field.get("required")],
        "additionalProperties": False,  # An API may ignore an invented argument.
    }


# Calling the API


def send(api, operation, path, arguments):
    """Send the arguments that are not in the path, and give the API's answer."""
    arguments = dict(arguments)
    body = None
    if operation["body"]:
        body = arguments.pop("body", None)
        check_fields(body, inputs_of(operation)["body"].get("schema", {}))

    query = query_for(operation, arguments)
    try:
        response = api.request(operation["method"], path, params=query, json=body)
    except httpx2.ReadTimeout:
        raise TimeoutError(
            "The API did not answer in time, but it may have done the work. "
            "Check before you repeat a change."
        ) from None

    if not response.is_success:  # The model reads the API's own words.
        raise ValueError(f"The API answered {response.status_code}: {response.text}")
    if response.content and "json" in response.headers.get("content-type", ""):
        return response.json()
    return {"status": response.status_code, "text": response.text}


def check_fields(value, schema):
    """Raise an error if a body has a field that its schema does not know, however deep.

    Many APIs ignore such a field. If the model writes `price` for `euros`, they
    answer 200 and change nothing.
    """
    if isinstance(value, list):
        choices = [part.get("items", {}) for part in parts_of(schema, "array")]
        for item in value:
            check_fields(item, {"anyOf": choices})
        return

    parts = parts_of(schema, "object")
    if not isinstance(value, dict) or not parts or any(map(allows_others, parts)):
        return

    known = {}  # A field is known if any part names it.
    for part in parts:
        for name, field in part["properties"].items():
            known.setdefault(name, []).append(field)

    for name in value:
        if name not in known:
            raise ValueError(f"Not sent. {name!r} is unknown: use only {list(known)}.")
        check_fields(value[name], {"anyOf": known[name]})


def parts_of(schema, kind):
    """Give a schema, and those in its allOf and anyOf, that fit this JSON type."""
    if not isinstance(schema, dict):  # The schema `true` allows any value.
        return [{}]
    if not allows_type(schema, kind):
        return []

    joined = schema.get("allOf", []) + schema.get("anyOf", [])
    parts = []
    for inner in joined:
        parts += parts_of(inner, kind)

    # A schema that only joins others names no field, and would seem to allow any.
    own_rules = {"items", "properties", "additionalProperties", "patternProperties"}
    if joined and own_rules.isdisjoint(schema):
        return parts
    return [schema, *parts]


def allows_type(schema, kind):
    """Tell whether a schema's `type`, which is one name or a list, allows this one."""
    if "type" not in schema:
        return True
    if isinstance(schema["type"], list):
        return kind in schema["type"]
    return kind == schema["type"]


def allows_others(schema):
    """Tell whether an object is meant to have fields that its schema does not name."""
    if not schema.get("properties"):
        return True
    # A discriminator names another schema, which may add fields of its own.
    if "patternProperties" in schema or "discriminator" in schema:
        return True
    return schema.get("additionalProperties", False) is not False


def query_for(operation, arguments):
    """Give the values that go after the ? of the address."""
    # A list becomes tag=a&tag=b, or tag=a,b if its parameter has `explode: false`.
    joined = [p["name"] for p in operation["parameters"] if p.get("explode") is False]
    query = {}
    for name, value in arguments.items():
        if name in joined and isinstance(value, list) and value:
            query[name] = ",".join(map(str, value))
        elif value is not None:
            query[name] = value
    return query
