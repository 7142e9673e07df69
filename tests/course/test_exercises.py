"""Each check meets its stub, its solution, other right answers and wrong ones."""

import ast
import tomllib
from functools import cache
from itertools import product
from pathlib import Path

import pytest

from classroom.recorder import CHECK_LINE, exercises_of
from coursekit.course import learners_file
from coursekit.course.exercises import lesson13
from coursekit.folder.lessons import lesson_files
from tests.course.running import code_cells, run, run_lesson

LESSONS = {lesson.name[:2]: lesson for lesson in lesson_files()}
STUBS = {
    f"{number}.{check[1][-1]}": (cell.source[: check.start()], check[0])
    for number, lesson in LESSONS.items()
    for cell in code_cells(lesson)
    if (check := CHECK_LINE.search(cell.source))
}
RELEASED_ANSWERS = tomllib.loads(
    Path(__file__).with_name("answers-of-18cd743.toml").read_text("utf-8")
)
# A wrong answer is the solution with one slip. Each row has the right text, the wrong
# text, and words of the verdict.
SLIPS = {
    "00.1": [
        ('"system"', '"assistant"', '"system"'),
        ('"user"', '"student"', 'role "user"'),
    ],
    "00.2": [
        (".content\n", "\n", "not a string"),
        ("message.content", "text", "AttributeError"),
        (
            "return response.choices[0].message.content",
            "return reply_to(messages).content",
            "lesson's client",
        ),
        ('"content": question', '"content": "question"', "Send the question"),
    ],
    "00.3": [
        ("*messages,", "", "old messages"),
        ('"assistant"', '"user"', '"assistant"'),
    ],
    "01.1": [
        ("wanted - set(record)", "set(record) - wanted", "not in the record"),
        (
            "wanted - set(record)",
            "{k for k in wanted if not record.get(k)}",
            "still there",
        ),
        (
            "return wanted - set(record)",
            "wanted -= set(record)\n    return wanted",
            "You changed",
        ),
    ],
    "01.2": [
        (" is not None", "", "0.0 is known"),
        ("/ len(known)", "/ len(gpas)", "Leave it out"),
        ("/ len(known)", "/ 2", "how many"),
    ],
    "01.3": [
        ("rfind", "find", "last }"),
        ("json.JSONDecodeError", "KeyError", "JSONDecodeError"),
        ("end + 1", "end", "both braces"),
        ("text[start : end + 1]", "text[start : end + 1] or text", "not a dict"),
    ],
    "02.1": [
        ('"integer"', '"int"', '"integer"'),
        (": False", ': "False"', "no quotes"),
        (
            '["beginner", "intermediate", "advanced"]',
            '{"beginner", "intermediate", "advanced"}',
            "the list",
        ),
    ],
    "02.2": [
        ("int | None", "int = 0", "guess too"),
        ("int | None", "str | None", "Three hours"),
        ("int | None", "int | None = 0", "guess too"),
        ("int | None", 'int = Field(description="Or null")', "allow None"),
    ],
    "02.3": [
        ("not message.tool_calls", "message.tool_calls == []", "no call"),
        ("except ValidationError", "except KeyError", "3.5 GPA"),
        ("[0]", "[-1]", "first call"),
        ("not message.tool_calls", "message.tool_calls is None", "is []"),
    ],
    "03.1": [
        ('"integer"', '"string"', "whole number"),
        ('["student_id"]', "True", "a list"),
        ('"object"', '"dict"', '"object"'),
    ],
    "03.2": [
        ("json.dumps", "str", "not JSON"),
        ("call.id", "call.function.name", "call's id"),
    ],
    "03.3": [
        (" or []", "", "tool_calls is None"),
        ("    return results", "        return results", "you returned 1"),
        ("functions[", "FUNCTIONS[", "not the lesson's FUNCTIONS"),
    ],
    "04.1": [
        (' if "duration_in_minutes" in m', "", "KeyError"),
        ("word.lower()", "word", "lower"),
        ("<=", "<", "includes 30"),
        ("<=", ">=", "at most max_minutes"),
        ("if max_minutes is not None", "if max_minutes", "0 is a limit"),
        ("return modules", "return titles(modules)", "whole"),
    ],
    "04.2": [
        ("raise ValueError", "return str", "Raise"),
        ("title.lower()", "title", "ValueError"),
        (
            'module["title"].lower() == title.lower()',
            'module["title"].lower().startswith(title.lower())',
            "whole titles",
        ),
        (
            "raise ValueError",
            "next(iter([]))\n    raise ValueError",
            "next() found nothing",
        ),
        ("title: str", "title", "recording"),
        ("Get the link", "Find the link", "recording"),
        ('["title", "url", "roles"]', '["roles", "title", "url"]', "in order"),
    ],
    "04.3": [
        ('{"error":', '{"courses": [], "error":', "time-out"),
        ('"note"', '"error"', '"note"'),
        ("        response.raise_for_status()\n", "", "503"),
        ("requests.RequestException", "requests.Timeout", "no connection"),
    ],
    "05.1": [
        ("list(get_args(hint))", "get_args(hint)", "not a tuple"),
        ("schema_for(get_args(hint)[0])", '{"type": "integer"}', "items' type"),
    ],
    "05.2": [
        ("title: The", "name: The", "`title` has no"),
        ("stars: int", "stars: str", "int"),
    ],
    "05.3": [
        (' (choices: ["email", "sms"])', "", "choices"),
        ('["email", "sms"]', "[email]", "JSON"),
        ("Remind the student to study, every day.", "...", "Start the docstring"),
    ],
    "06.1": [
        ('.get("tool_calls")', '["tool_calls"]', "KeyError"),
        ("in calls", "in calls[:1]", "every"),
        ('"tool_calls") or []', '"tool_calls", [])', "is None"),
    ],
    "06.2": [
        ("    messages.append(message.to_dict())\n", "", "message first"),
        ("        messages.append({", "    messages.append({", "you added 1"),
        ("json.dumps", "str", "not JSON"),
        (
            "    messages.append(message.to_dict())\n"
            "    for call in message.tool_calls:",
            "    for call in message.tool_calls:\n        messages.append(message)",
            "once",
        ),
    ],
    "06.3": [
        ("json.loads", "str", "json.loads"),
        ("call.function.name, ", "", "another tool"),
    ],
    "07.1": [
        (' or ""', "", "content is None"),
        ("chunk.choices and ", "", "choices are []"),
    ],
    "07.2": [
        ('call["name"] or fragment', "fragment", "once"),
        ('call["id"] or fragment.id', 'call["id"] + (fragment.id or "")', "repeats"),
        (
            '+= fragment.function.arguments or ""',
            '+= (text := fragment.function.arguments or "")'
            ' * (text not in call["arguments"])',
            "became",
        ),
    ],
    "07.3": [
        ('"stop" in reasons or "tool_calls" in', '"length" not in', "content_filter"),
        (" if chunk.choices]", "]", "no choices"),
    ],
    "08.1": [
        ("not in called", "in called", "whole turn"),
        ("or []}", "or [] if 0}", "whole turn"),
        (
            'message.get("tool_calls") or []}',
            'sum((m.get("tool_calls", []) for m in messages), [])}',
            "later",
        ),
    ],
    "08.2": [
        ("system + ", "", "a system message"),
        ("-count:", "-1:", "count=2"),
        (
            "[message for turn in turns[-count:] for message in turn]",
            "turns[-count:]",
            "not a message",
        ),
    ],
    "08.3": [
        (" and i < last_question", "", "present turn"),
        ("{**message, ", '{"role": "tool", ', "tool_call_id"),
        ("[i for", "[messages.index(message) for", "twice"),
        ('== "user"', '== "assistant"', "present turn"),
    ],
    "09.1": [
        ("}], functions)", "}], None)", "shows both"),
        ("not in prompt", "in prompt", "both"),
        (
            "}], functions)",
            "}], [f.__name__ for f in functions])",
            "functions themselves",
        ),
    ],
    "09.2": [
        ("return []", "return None", "broken"),
        ("in calls]", "in calls[:1]]", "two calls"),
    ],
    "09.3": [
        ("json.loads(json.dumps(messages))", "list(messages)", "You changed"),
        ('.get("tool_calls") or []', '.get("tool_calls", [])', "TypeError"),
        ("in converted:", "in converted[:2]:", "date"),
    ],
    "10.1": [
        ('links_in(" ".join(results))', '" ".join(results)', "first half"),
        ('" ".join(results)', "results[0]", "second result"),
        (
            "[link for link in links_in(answer) if link not in known]",
            "sorted(set(links_in(answer)) - set(known))",
            "order",
        ),
    ],
    "10.2": [
        (
            "query, [name]",
            """query.replace("?", "'" + name.replace("'", "") + "'")""",
            "O'Brien",
        ),
        ("= ?", "= '?'", "ProgrammingError"),
    ],
    "10.3": [
        (
            '.split("@")[1:] == ["example.com"]',
            '.endswith("example.com")',
            "not-example.com",
        ),
        (".lower()", "", "Example.COM"),
        ("[1:]", "[-1:]", "an email to example.com"),
    ],
    "11.1": [
        (' if row["expected"] else "no call"', "", "no call"),
        (" / len(found)", "", "0.5"),
    ],
    "11.2": [
        (">= 0.05", "< 0.05", "1 against 0"),
        ("0.05", "0.01", "p = 0.021"),
        (
            "sign_test(wins, losses)",
            "sign_test(sum(first), sum(second))",
            "leaves out the ties",
        ),
        (
            "sign_test(wins, losses) >= 0.05",
            "interval(wins, wins + losses)[0] < 0.5 < interval(wins, wins + losses)[1]",
            "7 against 1",
        ),
        ("sign_test(wins, losses) >= 0.05", "abs(wins - losses) < 6", "7 against 1"),
    ],
    "11.3": [
        ("[3::4]", "[::4]", "d and h"),
        ("tune, cases[3::4]", "cases[3::4], tune", "come first"),
        ("return tune", "return cases", "tuned on"),
    ],
    "12.1": [
        ("reply +", "calls +", "reasoning"),
        ('call["call_id"]', 'call["id"]', "call_id"),
        ("json.dumps", "str", "JSON text"),
        ("reply +", "reply[:1] + calls +", "message item"),
    ],
    "12.2": [
        (' if part.type == "text"', "", "picture"),
        ("raise ValueError", "return str", "Raise"),
    ],
    "12.3": [
        ("trusted and ", "", "trusted=False"),
        ("tool.annotations and ", "", "no annotations"),
        ("read_only_hint)", "read_only_hint is not None)", "read_only_hint=False"),
    ],
    "13.1": [
        ("[parameter]}", "[]}", "required"),
        ("[parameter]}", "parameter}", "a list"),
        ('"Book a seat in a class."', '""', "few words"),
        (
            "TOOLS = [",
            'TOOLS = [describe("book_seat", "Book it.", "code", "A code."),',
            "same name",
        ),
    ],
    "13.2": [
        ("result == []", "result is None", "No result"),
        ('return {"note"', '{"note"', "`return`"),
        ("name in NEEDS_APPROVAL and ", "", "do not ask"),
    ],
    "13.3": [
        (", tools=TOOLS", "", "offer TOOLS"),
        ("range(max_steps)", "range(9)", "Always stops"),
        (
            "json.dumps(run_tool(call, approve), default=str)",
            "str(run_tool(call, approve))",
            "JSON",
        ),
        ('return message.content or ""', "return", "`return`"),
        (
            "    for _ in",
            "    messages = list(messages)\n    for _ in",
            "to `messages`",
        ),
    ],
    "14.1": [
        ("size - overlap", "size", "the step"),
        ("len(words)", "len(words) - size", "lost"),
    ],
    "14.2": [
        ('CITATION.sub("", answer)', "answer", "the 1 of an id"),
        ("not in known", "not in cited", "24 is not 240"),
    ],
    "14.3": [
        ("scores.get(name, 0) + ", "", "Add up"),
        ("return ", "", "forget `return`"),
    ],
    "15.1": [
        (" if seconds == 1 else agent.resume()", "", "asked the question again"),
        (
            "    return agent.resume()",
            "    return agent.ask(question)",
            "asked the question again",
        ),
        ("agent.ask(question) if seconds == 1 else ", "", "nothing was sent"),
        ("RateLimitError", "Exception", "401"),
        ("wait(seconds)", "wait(1)", "[1, 2, 4]"),
        ("[1, 2, 4]", "[1, 2]", "too soon"),
        ("[1, 2, 4]", "[1, 2, 4, 8]", "give up"),
        ("    for ", "    while True:\n        wait(1)\n    for ", "never give up"),
    ],
    "15.2": [
        (" - cached", "", "twice"),
        (" / 1_000_000", "", "million"),
        (" or 0", "", "cached_tokens is None"),
        (" if details else 0", "", "prompt_tokens_details is None"),
        ("prices[", "PRICES[", "own price"),
    ],
    "15.3": [
        ("list(call.arguments)", "call.arguments", "private"),
        ("isinstance(call.result, dict) and ", "", 'the word "error"'),
        ("not failed", "failed", '"ok"'),
        ("json.dumps", "str", "not a JSON object"),
        ("failed})", "failed}, indent=2)", "more than one line"),
    ],
    "16.1": [
        ("? AND", "? OR", "one of his two"),
        (".rowcount == 1", " is not None", "give False"),
        (
            "delete, [booking_id, ",
            'delete.replace("?", str(booking_id), 1), [',
            "with a ?",
        ),
    ],
    "16.2": [
        ("user = ? AND", "? IS NOT NULL AND", "Maya with Noah's"),
        ("secrets.token_hex()", "ticket", "same ticket again"),
        ("secrets.token_hex()", '"used"', "came back"),
        (
            "    cursor = ",
            '    select = "SELECT ticket FROM chats WHERE user = ?"\n'
            "    row = database.execute(select, [user])\n"
            "    if row.fetchone() != (ticket,): return False\n"
            '    update = update.replace("AND ticket = ?", "AND ? NOT NULL")\n'
            "    cursor = ",
            "between your SELECT",
        ),
    ],
    "16.3": [
        ("< 3", "<= 3", "at 55"),
        (" if allowed else recent", "", "refused ones"),
        ("now - time < 60", "now // 60 == time // 60", "last 60 seconds"),
    ],
    "17.1": [
        ("{name} {description}", "{name}{description}", "Keep a space"),
        (
            'words_in(f"{name} {description}"))',
            "words_in(name)) + len(words_in(question) & words_in(description))",
            "scores once",
        ),
        ("{name} {description}", "{description}", "name count too"),
        (", reverse=True", "", "highest score first"),
        ("[:limit]", "", "at most `limit`"),
        ("sorted(matches,", "sorted(about,", "score 0"),
        (
            'len(words_in(question) & words_in(f"{name} {description}"))',
            'sum(w in f"{name} {description}".lower() for w in words_in(question))',
            "whole words",
        ),
    ],
    "17.2": [
        ('list(page["items"])', "[]", "first and last"),
        ("while ", 'while page["items"] and ', "empty page"),
        ('get_page(page["next_cursor"])', "get_page(None)", "each next_cursor once"),
    ],
    "17.3": [
        ("id, country", "*", "Name the two columns"),
        ("id, country", "id, name, country", "Name the two columns"),
        ('"grades"', '"enrolments"', "three tables"),
        (" AS average", "", "name its column with AS"),
        ("GROUP BY course_id", "", "GROUP BY course_id"),
        ("avg(grade)", "sum(grade) / count(grade)", "Use avg"),
        ("avg(grade)", "avg(DISTINCT grade)", "Use avg"),
        ("FROM enrolments", "FROM enrollments", "no such table: enrollments"),
    ],
    "18.1": [
        (" and size(messages) > budget", " and budget", "as soon as"),
        ("> budget", ">= budget", "Exactly the budget"),
        ("messages[:last_question]", "messages", "present turn"),
        ("messages[:last_question]", "messages[last_question::-1]", "oldest first"),
        ('"(removed)"', '"(removed)"\n            break', "Go on until"),
        ('message["role"] == "tool" and ', "", "only the content of results"),
        ('message["content"] = "(removed)"', "messages.remove(message)", "Keep every"),
    ],
    "18.2": [
        ("(words, report)", "(words)", "ran out"),
        ("(words, report)", "(report, words)", "does not fit Report"),
        ("(words, report)", '(words, says({"student_name": "Ana"}))', "only strings"),
        ("(words, report)", "(words, words, words)", "another reason"),
        ("(RuntimeError)", "(ValueError)", "fails on the right"),
        ("pytest.raises", "suppress", "must require"),
        ("make_report(client, ", "print(client, ", "never calls"),
        (
            "client, _ = scripted_client(",
            "from coursekit.testing import asks_for, tool_call\n    "
            'client, _ = scripted_client(asks_for(tool_call("a", "get_completed")), ',
            "should make none",
        ),
    ],
    "18.3": [
        ("type(error).__name__", "str(error)", "attributes"),
        (", set_status_on_exception=False", "", "status"),
        ("record_exception=False, ", "", "events"),
        ("current.set_status(StatusCode.ERROR)", "pass", "status ERROR"),
        ("type(error).__name__", '"error"', "LookupError"),
        ("raise\n", "return None\n", "reach the caller"),
        ("{tool.__name__}", "{tool.__name__} {arguments}", "span's name"),
    ],
}
# Right answers that are not the solution: (the solution's text, other text).
ALSO_RIGHT = [
    ("00.1", '"system"', '"developer"'),
    ("01.1", "wanted - set(record)", "wanted - record.keys()"),
    ("01.3", "        return None", "        ..."),
    ("02.1", '["title", "minutes", "level"]', '("level", "title", "minutes")'),
    ("02.2", "int | None", "float | None = None"),
    (
        "03.3",
        "json.dumps(result)",
        "result if isinstance(result, str) else json.dumps(result)",
    ),
    ("04.1", "return modules", "return modules[::-1]"),
    ("04.3", 'f"Nothing matches {product!r}. Try another product."', '"..."'),
    ("05.2", "title", "name"),
    ("05.2", "stars: int", "stars: Literal[1, 2, 3, 4, 5]"),
    ("05.3", "channel: str", 'channel: Literal["sms", "email"]'),
    ("06.2", "message.to_dict()", "message"),
    (
        "06.2",
        "message.to_dict()",
        '{"role": "assistant", "tool_calls": message.tool_calls}',
    ),
    ("09.1", "}], functions)", "}], [get_json_schema(f) for f in functions])"),
    ("12.2", "ValueError(text)", 'ValueError(f"The tool failed: {text}")'),
    (
        "13.1",
        "TOOLS = [",
        'TOOLS = [describe("cancel", "Cancel a seat.", "code", "Its code."),',
    ),
    ("13.2", "FUNCTIONS[name](", "globals()[name]("),
    ("13.3", "messages.append(message)", "messages.append(message.to_dict())"),
    (
        "13.3",
        "messages=messages",
        'messages=[{"role": "system", "content": "Hi"}, *messages]',
    ),
    ("15.1", "if seconds == 1", "if not agent.messages"),
    ("15.2", "/ 1_000_000", "* 1e-6"),
    ("15.3", "list(call.arguments)", "sorted(call.arguments)"),
    ("16.1", "[booking_id,", "[int(booking_id),"),
    ("16.2", "cursor.rowcount == 1", "cursor.rowcount > 0"),
    ("16.3", "< 60", "<= 60"),
    ("17.1", "scores.get, reverse=True", "lambda name: -scores[name]"),
    ("17.2", 'list(page["items"])', 'page["items"]'),
    ("17.2", 'while page["next_cursor"]', 'while len(items) < page["total"]'),
    ("17.3", "id, country", "country, id"),
    ("17.3", "avg(grade)", "round(avg(grade), 1)"),
    ("18.1", "size(messages) > budget", "not size(messages) <= budget"),
    ("18.2", "(RuntimeError)", '(RuntimeError, match="No record")'),
    ("18.2", "(words, report)", "(report, report)"),
    ("18.3", "type(error).__name__", "type(error).__qualname__"),
]
# Lesson 13's answers are in a file, so SLIPS has their missing returns.
NO_RETURN_TO_MISS = (
    "00.1",
    "02.1",
    "02.2",
    "03.1",
    "05.2",
    "05.3",
    "06.2",
    "07.2",
    "13",
    "17.3",
    "18.2",
)
RETURN_SOMETHING = [key for key in STUBS if not key.startswith(NO_RETURN_TO_MISS)]


@cache
def lesson_namespace(number):
    return run_lesson(LESSONS[number], solved=False)


def exercise(key):
    return getattr(exercises_of(LESSONS[key[:2]]), f"exercise_{key[-1]}")


def verdict(key, answer):
    namespace = dict(lesson_namespace(key[:2]))
    if key.startswith("13"):  # its answers are in a file, and build on each other
        answers = {n: lesson13.SOLUTIONS[n] for n in range(1, int(key[-1]))}
        answers |= {int(key[-1]): answer} if answer else {}
        Path(learners_file.FILE).write_text(
            learners_file.starter_with(answers), "utf-8"
        )
    else:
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


@pytest.mark.parametrize("key", RELEASED_ANSWERS)
def test_an_answer_to_the_released_exercise_still_passes(key):
    assert verdict(key, RELEASED_ANSWERS[key]).startswith("Correct")


def changed(key, old, new):
    assert old in exercise(key).solution_code
    return exercise(key).solution_code.replace(old, new)


@pytest.mark.parametrize("key", STUBS)
def test_typical_mistakes_are_named(key):
    assert len(SLIPS[key]) >= 2
    for right, wrong, words in SLIPS[key]:
        text = verdict(key, changed(key, right, wrong))
        assert text.startswith("Not yet") and words in text, wrong
        assert not exercise(key).passed


@pytest.mark.parametrize(("key", "ours", "theirs"), ALSO_RIGHT)
def test_another_right_answer_passes(key, ours, theirs):
    assert verdict(key, changed(key, ours, theirs)).startswith("Correct")


@pytest.mark.parametrize("key", RETURN_SOMETHING)
def test_a_missing_return_is_named(key):
    solution = ast.parse(exercise(key).solution_code)
    function = ast.unparse(solution.body.pop()).replace("return ", "_ = ")
    function = function.replace("raise ", "_ = ").replace("_ = False", "return False")
    assert "`return`" in verdict(key, f"{ast.unparse(solution)}\n{function}")


def test_a_next_that_finds_nothing_is_named():
    answer = "def tools_used(messages):\n    return next(m for m in messages if not m)"
    assert "next() found nothing" in verdict("06.1", answer)


@pytest.mark.parametrize(
    "key", ["04.1", "06.1", "08.1", "08.2", "08.3", "09.3", "12.1"]
)
def test_an_answer_that_empties_its_input_does_not_spoil_the_next_try(key):
    def vandal(items, *_, **__):
        for item in items:
            item.clear()

    assert exercise(key).check(vandal).text.startswith("Not yet")
    assert verdict(key, exercise(key).solution_code).startswith("Correct")


def test_the_sign_test_of_lesson_11_agrees_with_counting_every_run_of_tosses():
    sign_test = lesson_namespace("11")["sign_test"]
    for wins, losses in product(range(8), range(5)):
        runs = list(product([1, -1], repeat=wins + losses))
        as_uneven = sum(abs(sum(tosses)) >= abs(wins - losses) for tosses in runs)
        assert sign_test(wins, losses) == as_uneven / len(runs)


def test_tools_used_reads_the_messages_of_its_own_lesson():
    lesson = dict(lesson_namespace("06"))
    run(exercise("06.1").solution_code, lesson)
    assert set(lesson["tools_used"](lesson["messages"])) == {"calculator"}


@pytest.mark.parametrize("key", STUBS)
@pytest.mark.parametrize("answer", [None, 3, "text", [], {}, print])
def test_any_other_answer_gets_a_verdict_and_not_a_traceback(key, answer):
    assert exercise(key).check(answer).text.startswith("Not yet")
