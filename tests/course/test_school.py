"""Lesson 17's made-up API does what its OpenAPI description says."""

import json
import re
from importlib import import_module

import pytest
from jsonschema import Draft4Validator

from coursekit.folder.originals import NOTEBOOKS
from coursekit.support.given_schema import with_nulls_allowed

school = import_module("notebooks.school.api")

OPENAPI = json.loads((NOTEBOOKS / "school/openapi.json").read_text("utf-8"))
SCHEMAS = OPENAPI["components"]["schemas"]
TABLES = [path[1:] for path in OPENAPI["paths"] if "{" not in path]


@pytest.fixture
def client():
    client = school.create_app().test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {school.KEY}"
    return client


def followed(part):
    while "$ref" in part:
        _, _, kind, name = part["$ref"].split("/")
        part = OPENAPI["components"][kind][name]
    return part


def require_described(response, operation):
    described = followed(operation["responses"][str(response.status_code)])
    if "content" not in described:
        assert response.data == b""
        return

    schemas = {name: with_nulls_allowed(schema) for name, schema in SCHEMAS.items()}
    schema = described["content"]["application/json"]["schema"]
    whole = {"allOf": [schema], "components": {"schemas": schemas}}
    Draft4Validator(whole).validate(response.json)


def test_the_description_and_the_app_have_the_same_forty_operations():
    described = set()
    for path, entry in OPENAPI["paths"].items():
        route = "/v1" + re.sub(r"\{\w+\}", "ID", path)
        described |= {(key.upper(), route) for key in entry if key != "parameters"}

    served = set()
    for rule in school.create_app().url_map.iter_rules():
        tables = re.search(r"any\((.*?)\)", rule.rule)[1].split(",")
        for table in tables:
            route = re.sub("<any.*?>", table, rule.rule)
            route = re.sub("<int.*?>", "ID", route)
            served |= {(method, route) for method in rule.methods - {"HEAD", "OPTIONS"}}

    assert served == described
    assert len(described) == 40


@pytest.mark.parametrize("table", TABLES)
def test_each_operation_takes_and_gives_what_is_described(client, table):
    kind = table.removesuffix("s")
    many = OPENAPI["paths"][f"/{table}"]
    one = OPENAPI["paths"][f"/{table}/{{{kind}_id}}"]
    properties = SCHEMAS[kind.title()]["properties"]
    fields = {name: followed(part).get("example") for name, part in properties.items()}

    created = client.post(f"/v1/{table}", json=fields)
    require_described(created, many["post"])
    assert created.json == {**fields, "id": created.json["id"]}

    require_described(client.get(f"/v1/{table}"), many["get"])
    for name in [part["name"] for part in many["get"]["parameters"] if "name" in part]:
        page = client.get(f"/v1/{table}", query_string={name: fields[name]}).json
        assert {row[name] for row in page["items"]} == {fields[name]}

    address = f"/v1/{table}/{created.json['id']}"
    require_described(client.patch(address, json=fields), one["patch"])
    require_described(client.get(address), one["get"])
    require_described(client.delete(address), one["delete"])
    assert client.get(address).status_code == 404


def test_a_change_is_kept_and_leaves_the_other_fields(client):
    before = client.get("/v1/courses/1").json
    syllabus = [{"title": "Files", "parts": [{"title": "open"}]}]
    client.patch("/v1/courses/1", json={"syllabus": syllabus})
    assert client.get("/v1/courses/1").json == {**before, "syllabus": syllabus}


def test_the_cursor_leads_through_every_match_once(client):
    query = {"country": "kenya", "limit": 10}
    pages = [client.get("/v1/students", query_string=query).json]
    while pages[-1]["next_cursor"]:
        query["cursor"] = pages[-1]["next_cursor"]
        pages.append(client.get("/v1/students", query_string=query).json)

    assert [page["total"] for page in pages] == [30, 30, 30]
    assert [row["id"] for page in pages for row in page["items"]] == [*range(2, 211, 7)]


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [
        ("GET", "/students?limit=101", None, 400),
        ("GET", "/students?limit=many", None, 400),
        ("GET", "/students?cursor=2", None, 400),
        ("GET", "/students?1=1 OR name=x", None, 400),
        ("GET", "/students/99999999999999999999", None, 404),
        ("GET", "/sqlite_master", None, 404),
        ("POST", "/students", {"name": "Ana"}, 409),
        ("POST", "/students", ["Ana"], 400),
        ("PATCH", "/students/1", {}, 400),
        ("PATCH", "/students/1", {"id": 2}, 400),
        ("PATCH", "/students/1", {"name": ["Ana"]}, 400),
        ("PATCH", "/students/999", {"name": "Ana"}, 404),
        ("PATCH", "/enrolments/1", {"status": "asleep"}, 409),
        ("DELETE", "/courses/1", None, 409),
    ],
)
def test_a_refusal_has_a_status_and_a_reason(client, method, path, body, status):
    response = client.open(f"/v1{path}", method=method, json=body)
    assert response.status_code == status
    assert response.json["error"]


def test_a_request_needs_the_key():
    assert school.create_app().test_client().get("/v1/courses").status_code == 401
