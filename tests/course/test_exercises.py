"""Each check meets the untouched stub, two typical wrong answers and the solution."""

from functools import cache

import pytest

from coursekit.course.lessons import CHECK_LINE, exercises_of
from coursekit.folder.lessons import lesson_files
from tests.course.running import code_cells, run, run_lesson

LESSONS = {lesson.name[:2]: lesson for lesson in lesson_files()}
STUBS = {
    f"{number}.{check[1][-1]}": (cell.source[: check.start()], check[0])
    for number, lesson in LESSONS.items()
    for cell in code_cells(lesson)
    if (check := CHECK_LINE.search(cell.source))
}
# A wrong answer is the solution with one slip: (right text, wrong text, words of the verdict).
SLIPS = {
    "00.1": [('"system"', '"assistant"', '"system"'), ('"user"', '"student"', 'role "user"')],
    "00.2": [(".content\n", "\n", "not a string"), ("message.content", "text", "AttributeError")],
    "00.3": [("*messages,", "", "old messages"), ('"assistant"', '"user"', '"assistant"')],
    "01.1": [
        ("wanted - set(record)", "set(record) - wanted", "not in the record"),
        ("wanted - set(record)", "{k for k in wanted if not record.get(k)}", "still there"),
    ],
    "01.2": [(" is not None", "", "0.0 is known"), ("/ len(known)", "/ len(gpas)", "Leave it out")],
    "01.3": [("rfind", "find", "last }"), ("json.JSONDecodeError", "KeyError", "JSONDecodeError")],
    "02.1": [('"integer"', '"int"', '"integer"'), (": False", ': "False"', "no quotes")],
    "02.2": [("int | None", "int = 0", "guess too"), ("int | None", "str | None", "Three hours")],
    "02.3": [
        ("not message.tool_calls", "message.tool_calls == []", "no call"),
        ("except ValidationError", "except KeyError", "3.5 GPA"),
    ],
    "03.1": [('"integer"', '"string"', "whole number"), ('["student_id"]', "True", "a list")],
    "03.2": [("json.dumps", "str", "not JSON"), ("call.id", "call.function.name", "call's id")],
    "03.3": [
        (" or []", "", "tool_calls is None"),
        ("    return results", "        return results", "you returned 1"),
    ],
    "04.1": [
        (' if "duration_in_minutes" in module', "", "KeyError"),
        ("word.lower()", "word", "lower"),
    ],
    "04.2": [("raise ValueError", "return str", "Raise"), ("title.lower()", "title", "ValueError")],
    "04.3": [
        ('{"error":', '{"courses": [], "error":', "time-out"),
        ('"note"', '"error"', '"note"'),
    ],
    "05.1": [
        ("list(get_args(hint))", "get_args(hint)", "not a tuple"),
        ("schema_for(get_args(hint)[0])", '{"type": "integer"}', "items' type"),
    ],
    "05.2": [("title: The", "name: The", "`title` has no"), ("stars: int", "stars: str", "int")],
    "05.3": [
        (' (choices: ["email", "sms"])', "", "choices"),
        ('["email", "sms"]', "[email]", "JSON"),
    ],
    "06.1": [
        ('.get("tool_calls")', '["tool_calls"]', "KeyError"),
        ("in calls", "in calls[:1]", "every"),
    ],
    "06.2": [
        ("    messages.append(message)\n", "", "message first"),
        ("        messages.append({", "    messages.append({", "you added 1"),
    ],
    "06.3": [("json.loads", "str", "another order"), ("call.function.name, ", "", "another tool")],
    "07.1": [(' or ""', "", "content is None"), ("chunk.choices and ", "", "choices are []")],
    "07.2": [
        ('call["name"] or fragment', "fragment", "once"),
        ('call["id"] or fragment.id', 'call["id"] + (fragment.id or "")', "repeats"),
    ],
    "07.3": [
        ('"stop" in reasons or "tool_calls" in', '"length" not in', "content_filter"),
        (" if chunk.choices]", "]", "no choices"),
    ],
    "08.1": [("not in called", "in called", "whole turn"), ("or []}", "or [] if 0}", "whole turn")],
    "08.2": [("system + ", "", "a system message"), ("-count:", "-1:", "count=2")],
    "08.3": [
        (" and i < last_question", "", "present turn"),
        ("{**message, ", '{"role": "tool", ', "tool_call_id"),
    ],
    "09.1": [("}], functions)", "}], None)", "shows both"), ("not in prompt", "in prompt", "both")],
    "09.2": [("return []", "return None", "broken"), ("in calls]", "in calls[:1]]", "two calls")],
    "09.3": [
        ("json.loads(json.dumps(messages))", "list(messages)", "You changed"),
        ('.get("tool_calls") or []', '.get("tool_calls", [])', "TypeError"),
    ],
    "10.1": [
        ('links_in(" ".join(results))', '" ".join(results)', "first half"),
        ('" ".join(results)', "results[0]", "second result"),
    ],
    "10.2": [
        ('?", [name]', """'" + name.replace("'", "") + "'\"""", "O'Brien"),
        ("= ?", "= '?'", "ProgrammingError"),
    ],
    "10.3": [
        ('.split("@")[1:] == ["example.com"]', '.endswith("example.com")', "not-example.com"),
        (".lower()", "", "Example.COM"),
    ],
    "11.1": [(' if row["expected"] else "no call"', "", "no call"), (" / len(found)", "", "0.5")],
    "11.2": [("wins + losses)", "len(pairs))", "1 wins"), ("low < 0.5 < high", "low < 0.5", "7 l")],
    "11.3": [("[3::4]", "[::4]", "d and h"), ("return tune", "return cases", "tuned on")],
    "12.1": [("reply +", "calls +", "reasoning"), ('call["call_id"]', 'call["id"]', "call_id")],
    "12.2": [
        (' if part.type == "text"', "", "picture"),
        ("raise ValueError", "return str", "raise"),
    ],
    "12.3": [
        ("trusted and ", "", "trusted=False"),
        ("tool.annotations and ", "", "no annotations"),
    ],
    "13.1": [("[parameter]}", "[]}", "required"), ('"Book a seat in a class."', '""', "few words")],
    "13.2": [
        (' or {"note": "Nothing was found."}', "", "No result"),
        ("name in NEEDS_APPROVAL and ", "", "do not ask"),
    ],
    "13.3": [
        (", tools=TOOLS", "", "offer TOOLS"),
        ("range(max_steps)", "range(9)", "Always stops"),
    ],
}


@cache
def lesson_namespace(number):
    return run_lesson(LESSONS[number], solved=False)


def exercise(key):
    return getattr(exercises_of(LESSONS[key[:2]]), f"exercise_{key[-1]}")


def verdict(key, answer):
    namespace = dict(lesson_namespace(key[:2]))
    for number in (1, 2) if key == "13.3" else []:  # the capstone's parts build on each other
        run(exercise(f"13.{number}").solution_code, namespace)
        eval(STUBS[f"13.{number}"][1], namespace)
    run(answer, namespace)
    return eval(STUBS[key][1], namespace).text


@pytest.mark.parametrize("key", STUBS)
def test_the_stub_is_not_tried_yet(key):
    assert verdict(key, STUBS[key][0]).startswith("Not tried yet")
    assert not exercise(key).passed


@pytest.mark.parametrize("key", STUBS)
def test_the_solution_is_correct(key):
    assert verdict(key, exercise(key).solution_code).startswith("Correct")
    assert exercise(key).passed
    assert exercise(key).solution_code in exercise(key).solution().text
    assert exercise(key).hint_text in exercise(key).hint().text


@pytest.mark.parametrize("key", STUBS)
@pytest.mark.parametrize("which", [0, 1])
def test_a_typical_mistake_is_named(key, which):
    right, wrong, words = SLIPS[key][which]
    text = verdict(key, exercise(key).solution_code.replace(right, wrong))
    assert text.startswith("Not yet") and words in text
    assert not exercise(key).passed


@pytest.mark.parametrize("key", STUBS)
@pytest.mark.parametrize("answer", [None, 3, "text", [], {}, print])
def test_any_other_answer_gets_a_verdict_and_not_a_traceback(key, answer):
    assert exercise(key).check(answer).text.startswith("Not yet")
