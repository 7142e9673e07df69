"""Score any OpenAI-compatible server on four categories of BFCL v4.

python benchmarks/bfcl.py DATA [--part report] [--each 40] [--base-url URL --model NAME]

DATA holds BFCL_v4_simple_python.json and the rest, and possible_answer/. It is the
folder berkeley-function-call-leaderboard/bfcl_eval/data of ShishirPatil/gorilla, at
commit 6ea57973.

A question's number n decides its part: "tune" is n % 4 == 0, "report" is n % 4 == 2,
and "odd" is the rest. So any folder that holds the whole of a part gives the same
questions for it.
"""

import argparse
import json
import statistics
import time
from pathlib import Path
from typing import Any

import openai
from target import add_target_options, client_for

from coursekit.course.scoring import calls_match
from coursekit.errors import CoursekitError
from coursekit.support.data import Json

CATEGORIES = ["simple_python", "multiple", "parallel", "irrelevance"]
TYPES = {"dict": "object", "float": "number", "tuple": "array"}
# The remainders of a question's number by 4.
PARTS = {"tune": {0}, "report": {2}, "odd": {1, 3}}
SCHEMA_KEYWORDS = {
    "items",
    "prefixItems",
    "additionalProperties",
    "anyOf",
    "oneOf",
    "allOf",
}


class DataError(Exception):
    """The folder does not hold what the options ask for."""


def read_lines(path: Path) -> list[Json]:
    if not path.is_file():
        raise DataError(
            f"{path} is missing. DATA must be BFCL's folder bfcl_eval/data."
        )
    try:
        return [
            json.loads(line)
            for line in path.read_text("utf-8").split("\n")
            if line.strip()
        ]
    except ValueError as error:
        raise DataError(f"{path} is not one JSON object a line: {error}") from None


def number(question: Json) -> int:
    return int(question["id"].rpartition("_")[2])


def evenly_spaced(rows: list[Json], limit: int) -> list[Json]:
    count = min(limit, len(rows))
    return [rows[i * len(rows) // count] for i in range(count)]


def with_answers(rows: list[Json], path: Path) -> list[Json]:
    truth = {answer["id"]: answer["ground_truth"] for answer in read_lines(path)}
    if missing := [row["id"] for row in rows if row["id"] not in truth]:
        raise DataError(f"{path} has no answer for {missing[0]}.")
    return [row | {"expected": truth[row["id"]]} for row in rows]


def questions(data: Path, category: str, part: str, limit: int) -> list[Json]:
    """Give up to `limit` evenly spaced questions, each with its expected calls."""
    name = f"BFCL_v4_{category}.json"
    rows = [row for row in read_lines(data / name) if number(row) % 4 in PARTS[part]]
    if not rows:
        raise DataError(
            f'{data / name} has no questions of the part "{part}". '
            "Choose another --part, or use BFCL's whole files."
        )
    rows = evenly_spaced(sorted(rows, key=number), limit)
    if category == "irrelevance":
        return [row | {"expected": []} for row in rows]
    return with_answers(rows, data / "possible_answer" / name)


def as_tool(function: Json) -> Json:
    name = function["name"].replace(".", "_")
    parameters = json_schema(function["parameters"])
    return {
        "type": "function",
        "function": function | {"name": name, "parameters": parameters},
    }


def json_schema(schema: Any) -> Any:
    """Give BFCL's types their JSON Schema names. Defaults and enums stay as given."""
    if isinstance(schema, list):
        return [json_schema(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    converted = {}
    for key, value in schema.items():
        if key == "properties":
            converted[key] = {name: json_schema(child) for name, child in value.items()}
        elif key in SCHEMA_KEYWORDS:
            converted[key] = json_schema(value)
        elif key != "type":
            converted[key] = value
        elif kind := json_type(value):
            converted[key] = kind
    return converted


def json_type(kind: str | list[str]) -> str | list[str] | None:
    """None for "any", which JSON Schema says by naming no type."""
    if isinstance(kind, list):
        return None if "any" in kind else [TYPES.get(name, name) for name in kind]
    return None if kind == "any" else TYPES.get(kind, kind)


def is_right(client: openai.OpenAI, model: str, question: Json) -> bool:
    tools: Any = [as_tool(function) for function in question["function"]]
    expected = [
        (n.replace(".", "_"), a)
        for call in question["expected"]
        for n, a in call.items()
    ]
    try:
        calls = ask(client, model, question["question"][0], tools)
    except (openai.OpenAIError, CoursekitError, json.JSONDecodeError) as error:
        print(f"wrong {question['id']}: {error}", flush=True)
        return False
    right = calls_match(calls, expected)
    print(f"{'right' if right else 'wrong'} {question['id']}: {calls}", flush=True)
    return right


def ask(
    client: openai.OpenAI, model: str, messages: Any, tools: Any
) -> list[tuple[str, Json]]:
    reply = client.chat.completions.create(model=model, messages=messages, tools=tools)
    calls: Any = reply.choices[0].message.tool_calls or []
    return [(call.function.name, json.loads(call.function.arguments)) for call in calls]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=PARTS, default="report")
    parser.add_argument(
        "--each", type=int, default=40, help="questions in each category"
    )
    parser.add_argument("--only", choices=CATEGORIES, nargs="+", default=CATEGORIES)
    add_target_options(parser)
    options = parser.parse_args()
    if options.each < 1:
        parser.error("--each must be 1 or more.")

    # All are read first, so that a fault in the last file does not cost a whole run.
    try:
        chosen = {
            c: questions(options.data, c, options.part, options.each)
            for c in options.only
        }
    except DataError as error:
        raise SystemExit(str(error)) from None
    client, model = client_for(options)
    started = time.monotonic()
    scores = {
        name: [is_right(client, model, q) for q in rows]
        for name, rows in chosen.items()
    }
    for name, marks in scores.items():
        print(f"{name:14} {sum(marks):3} of {len(marks)}  {statistics.mean(marks):.0%}")
    mean = statistics.mean(map(statistics.mean, scores.values()))
    seconds = (time.monotonic() - started) / sum(map(len, scores.values()))
    print(f"mean {mean:.1%}, at {seconds:.1f} s a question")


if __name__ == "__main__":
    main()
