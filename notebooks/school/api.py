"""The school's made-up REST API: five operations on each of eight tables.

openapi.json describes it. Each app has data of its own, in memory.
"""

import json
import sqlite3
from typing import Any

from flask import Blueprint, Flask, abort, current_app, request
from werkzeug.exceptions import HTTPException

from .data import fill

KEY = "made-up-key-of-larkfield"
MAX_PAGE = 100

# Only these names match, so a table's name is safe to put in SQL.
TABLE = (
    "/<any(students,courses,enrolments,tutors,lectures,invoices,reviews,tickets):table>"
)
ROW = f"{TABLE}/<int(max=999999999):row_id>"

Json = dict[str, Any]

routes = Blueprint("school", __name__, url_prefix="/v1")


def create_app() -> Flask:
    """Give the API, with a fresh copy of the school's data."""
    database = sqlite3.connect(
        ":memory:", isolation_level=None, check_same_thread=False
    )
    database.row_factory = sqlite3.Row
    database.execute("PRAGMA foreign_keys = ON")
    fill(database)

    app = Flask(__name__, static_folder=None)
    app.extensions["database"] = database
    app.register_blueprint(routes)
    return app


@routes.before_request
def require_key() -> None:
    if request.headers.get("Authorization") != f"Bearer {KEY}":
        abort(401, "The key is missing or wrong.")


@routes.app_errorhandler(HTTPException)
def error_as_json(error: HTTPException) -> tuple[Json, int]:
    return {"error": error.description}, error.code or 500


@routes.get(TABLE)
def list_rows(table: str) -> Json:
    """Give one page. Any other parameter names a column, and the value to match."""
    filters = request.args.to_dict()
    limit = filters.pop("limit", str(MAX_PAGE))
    cursor = filters.pop("cursor", "after-0")
    size = whole_number(limit)
    last_id = whole_number(cursor.removeprefix("after-"))
    if size is None or not 1 <= size <= MAX_PAGE:
        abort(400, f"The limit is a number from 1 to {MAX_PAGE}.")
    if last_id is None or not cursor.startswith("after-"):
        abort(400, "The cursor must be the next_cursor of a page.")

    require_columns(table, filters)
    conditions = [f"{column} = :{column} COLLATE NOCASE" for column in filters]
    where = " AND ".join(conditions) or "1"
    matches = run(
        f"SELECT * FROM {table} WHERE {where} ORDER BY id", filters
    ).fetchall()

    rest = [row for row in matches if row["id"] > last_id]
    items = [as_json(row) for row in rest[:size]]
    next_cursor = f"after-{items[-1]['id']}" if len(rest) > size else None
    return {"items": items, "next_cursor": next_cursor, "total": len(matches)}


@routes.post(TABLE)
def create_row(table: str) -> tuple[Json, int]:
    fields = fields_in_body(table)
    columns = ", ".join(fields)
    marks = ", ".join(f":{column}" for column in fields)
    added = run(f"INSERT INTO {table} ({columns}) VALUES ({marks})", fields)
    return get_row(table, added.lastrowid or 0), 201


@routes.get(ROW)
def get_row(table: str, row_id: int) -> Json:
    row = run(f"SELECT * FROM {table} WHERE id = :id", {"id": row_id}).fetchone()
    if row is None:
        abort(404, f"None of the {table} has the id {row_id}.")
    return as_json(row)


@routes.patch(ROW)
def update_row(table: str, row_id: int) -> Json:
    fields = fields_in_body(table)
    changes = ", ".join(f"{column} = :{column}" for column in fields)
    run(f"UPDATE {table} SET {changes} WHERE id = :id", {**fields, "id": row_id})
    return get_row(table, row_id)


@routes.delete(ROW)
def delete_row(table: str, row_id: int) -> tuple[str, int]:
    get_row(table, row_id)  # for its 404
    run(f"DELETE FROM {table} WHERE id = :id", {"id": row_id})
    return "", 204


def run(sql: str, values: Json) -> sqlite3.Cursor:
    database: sqlite3.Connection = current_app.extensions["database"]
    try:
        return database.execute(sql, values)
    except sqlite3.IntegrityError:
        abort(409, "A field is missing or wrong, or other rows depend on this one.")
    except (sqlite3.ProgrammingError, OverflowError):
        abort(400, "A value does not suit its field.")


def fields_in_body(table: str) -> Json:
    """Give the request's fields, ready to be stored."""
    fields = request.get_json()
    if not isinstance(fields, dict) or not fields or "id" in fields:
        abort(400, "Send an object with one or more fields, and no id.")

    require_columns(table, fields)
    if "syllabus" in fields:
        fields["syllabus"] = json.dumps(fields["syllabus"])
    return fields


def require_columns(table: str, fields: Json) -> None:
    """Refuse any name that is not a column, since these names go into SQL."""
    columns = [row["name"] for row in run(f"PRAGMA table_info({table})", {})]
    for name in fields:
        if name not in columns:
            abort(400, f"The {table} have no field {name}.")


def as_json(row: sqlite3.Row) -> Json:
    fields = dict(row)
    if fields.get("syllabus"):
        fields["syllabus"] = json.loads(fields["syllabus"])
    return fields


def whole_number(text: str) -> int | None:
    return int(text) if text.isdecimal() and len(text) < 10 else None
