"""Score any OpenAI-compatible server on four categories of BFCL v4.

python benchmarks/bfcl.py DATA [--part report] [--each 50] [--base-url URL --model NAME]

DATA holds BFCL_v4_simple_python.json and the rest, and possible_answer/.
"""

import argparse
import json
import statistics
import time
from pathlib import Path
from typing import Any

import openai
from target import add_target_options, client_for

from coursekit.course.scoring import Json, calls_match

CATEGORIES = ["simple_python", "multiple", "parallel", "irrelevance"]
TYPES = {"dict": "object", "float": "number", "tuple": "array"}
# The built-in model's prompt was tuned on questions whose number divides by 4, and on no others.
PARTS = {"tune": lambda n: n % 4 == 0, "report": lambda n: n % 4 != 0, "all": lambda n: True}


def read_lines(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines() if line]


def questions(data: Path, category: str, part: str, limit: int) -> list[Json]:
    """The part's questions, evenly spaced if there are too many, each with its expected calls."""
    name = f"BFCL_v4_{category}.json"
    answers = [] if category == "irrelevance" else read_lines(data / "possible_answer" / name)
    truth = {answer["id"]: answer["ground_truth"] for answer in answers}
    rows = [row for row in read_lines(data / name) if PARTS[part](int(row["id"].split("_")[-1]))]
    count = min(limit, len(rows))
    rows = [rows[i * len(rows) // count] for i in range(count)]
    return [row | {"expected": truth[row["id"]] if answers else []} for row in rows]


def as_tool(function: Json) -> Json:
    name, parameters = function["name"].replace(".", "_"), json_schema(function["parameters"])
    return {"type": "function", "function": function | {"name": name, "parameters": parameters}}


def json_schema(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return schema
    converted = {key: json_schema(value) for key, value in schema.items()}
    if isinstance(kind := converted.get("type"), str):
        converted["type"] = TYPES.get(kind, kind)
    return {key: value for key, value in converted.items() if (key, value) != ("type", "any")}


def is_right(client: openai.OpenAI, model: str, question: Json) -> bool:
    tools: Any = [as_tool(function) for function in question["function"]]
    expected = [(n.replace(".", "_"), a) for call in question["expected"] for n, a in call.items()]
    try:
        calls = ask(client, model, question["question"][0], tools)
    except (openai.BadRequestError, json.JSONDecodeError) as error:
        print(f"wrong {question['id']}: {error}", flush=True)
        return False
    right = calls_match(calls, expected)
    print(f"{'right' if right else 'wrong'} {question['id']}: {calls}", flush=True)
    return right


def ask(client: openai.OpenAI, model: str, messages: Any, tools: Any) -> list[tuple[str, Json]]:
    reply = client.chat.completions.create(model=model, messages=messages, tools=tools)
    calls: Any = reply.choices[0].message.tool_calls or []
    return [(call.function.name, json.loads(call.function.arguments)) for call in calls]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=PARTS, default="report")
    parser.add_argument("--each", type=int, default=50, help="questions in each category")
    parser.add_argument("--only", choices=CATEGORIES, nargs="+", default=CATEGORIES)
    add_target_options(parser)
    options = parser.parse_args()
    client, model = client_for(options)
    started = time.monotonic()
    scores = {
        name: [
            is_right(client, model, q)
            for q in questions(options.data, name, options.part, options.each)
        ]
        for name in options.only
    }
    for name, marks in scores.items():
        print(f"{name:14} {sum(marks):3} of {len(marks)}  {statistics.mean(marks):.0%}")
    mean = statistics.mean(map(statistics.mean, scores.values()))
    seconds = (time.monotonic() - started) / sum(map(len, scores.values()))
    print(f"mean {mean:.1%}, at {seconds:.1f} s a question")


if __name__ == "__main__":
    main()
