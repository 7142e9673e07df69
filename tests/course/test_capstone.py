"""Lesson 13's file: importing it, checking it, and running it as a script."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from classroom.recorder import solve
from coursekit import CoursekitError
from coursekit.course.exercises.lesson13 import (
    SOLUTIONS,
    exercise_1,
    exercise_2,
    exercise_3,
    load,
    starter_with,
)
from coursekit.course.learners_file import FILE
from coursekit.course.scripted import tool_call
from coursekit.folder.lessons import hand_out, lesson_named
from coursekit.support.protocol import checked
from tests.connection.fakes import completion, failure
from tests.course.running import code_cells, run

LESSON, WORKED = lesson_named("13"), starter_with(SOLUTIONS)
OWN_WORDS = WORKED.replace("Book a seat in a class.", "Reserve one place.")
BOOKING = completion(
    None, "tool_calls", [tool_call("c1", "book_seat", code="PY101").to_dict()]
)
# Each defines `third`, and some redefine `book_seat` too.
WAYS_TO_WRITE_A_TOOL = [
    "third = lambda code: 0",
    "from functools import partial\nthird = book_seat = partial(book_seat)",
    "from functools import cache\n@cache\ndef third(code): return 0",
    "from string import capwords\ndef third(code): return capwords(code)",
    "from datetime import date\nDAY = date(2027, 1, 4)\ndef third(code): return DAY",
    "def make(n): return lambda code: n\nthird = make(float('inf'))",
    "class Desk:\n    def __call__(self, code): return 0\nthird = book_seat = Desk()",
    "from dataclasses import dataclass\n@dataclass\nclass Desk:\n    n: 'int'\n"
    "    def count(self, code): return self.n\nthird = Desk(0).count",
    "import sqlite3\ndb = sqlite3.connect(':memory:')\n"
    "def third(code): return db.execute('SELECT ?', [code]).fetchall()",
]


@pytest.fixture(autouse=True)
def folder(in_a_folder_of_its_own):
    hand_out(Path.cwd())


def save(text):
    Path(FILE).write_text(text, "utf-8")


def with_third_tool(definition):
    offer = 'TOOLS.append(describe("third", "A third tool.", "code", "The code."))'
    functions = f'{definition}\nFUNCTIONS = {{"third": third, '
    return OWN_WORDS.replace("FUNCTIONS = {", functions).replace(
        "# Exercise 2", f"{offer}\n#"
    )


def verdicts(assistant):
    pairs = (exercise_1, "TOOLS"), (exercise_2, "run_tool"), (exercise_3, "ask")
    return [exercise.check(getattr(assistant, name)).text for exercise, name in pairs]


def run_notebook(*, solved=False):
    namespace = {}
    for cell in code_cells(LESSON):
        run(solve(cell.source, LESSON) if solved else cell.source, namespace)
    return namespace


def talk(typed, **settings):
    """Run the script to the end of its input, as someone with no provider set would."""
    env = os.environ | {"COURSEKIT_PROVIDER": ""} | settings
    done = subprocess.run(
        [sys.executable, FILE],
        input=typed,
        env=env,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    return done.stdout + done.stderr


def hosted(server):
    return {
        "COURSEKIT_PROVIDER": "openai",
        "OPENAI_BASE_URL": server.url,
        "OPENAI_MODEL": "m",
    }


def test_an_edit_of_the_same_size_in_the_same_second_is_seen():
    for number in (1, 2):
        save(f"number = {number}")
        os.utime(FILE, (0, 0))
        assert load(FILE).number == number


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"x = 1\ndef ask(:\n", "assistant.py, line 2, is not valid Python"),
        (b"if 1:\n\tx = 1\n        y = 2\n", "line 3, is not valid Python"),
        (b"\n\nTOOLS = [tool]\n", "line 3, raised NameError"),
        (b"raise SystemExit", "line 1, raised SystemExit"),
        ("x = 1".encode("utf-16"), "not saved as UTF-8"),
        ("\n\n\nx = 'é'".encode("cp1252"), "not saved as UTF-8"),
        (None, "There is no assistant.py"),
    ],
)
def test_a_file_that_cannot_be_imported_is_explained(content, words):
    Path(FILE).write_bytes(content) if content else Path(FILE).unlink()
    with pytest.raises(CoursekitError, match=words):
        load(FILE)


def test_a_file_from_notepad_is_like_any_other():
    Path(FILE).write_text(starter_with({}), "utf-8-sig", newline="\r\n")
    assert all(text.startswith("Not tried yet") for text in verdicts(load(FILE)))


def test_a_check_of_an_unchanged_file_asks_whether_it_is_saved():
    assert all("save the file" in text for text in verdicts(load(FILE)))
    save(WORKED.replace("result == []", "False"))
    first, second = (exercise_2.check(load(FILE).run_tool).text for _ in range(2))
    assert "No result" in first and "save the file" not in first
    assert "No result" in second and "save the file" in second


@pytest.mark.parametrize("definition", WAYS_TO_WRITE_A_TOOL)
def test_a_third_tool_passes_and_runs_and_no_seat_is_taken(definition):
    save(with_third_tool(definition))
    assistant = load(FILE)
    assert [text[:7] for text in verdicts(assistant)] == ["Correct"] * 3
    assert [found["seats"] for found in assistant.CLASSES] == [3, 0, 5]
    lesson = run_notebook()
    shown = lesson["try_out"](
        assistant, lesson["client"], "m", "Try the third on PY101"
    ).text
    assert (
        'third({"code": "PY101"})' in shown
        and "error" not in shown
        and "note" not in shown
    )


def test_a_tool_with_no_function_is_named():
    save(with_third_tool("third = None").replace('"third": third, ', ""))
    assert "third is in TOOLS, so add it to FUNCTIONS" in verdicts(load(FILE))[2]


def test_an_ask_that_keeps_results_to_itself_until_the_end_is_refused():
    late = (
        "def ask(c, m, messages, approve, **k):\n"
        "    answer = inner(c, m, own := messages[:], approve, **k)\n"
        "    messages[:] = own\n"
        "    return answer"
    )
    save(
        starter_with(
            SOLUTIONS | {3: SOLUTIONS[3].replace("def ask", "def inner") + late}
        )
    )
    assert "a retry books twice" in verdicts(load(FILE))[2]


@pytest.mark.parametrize("solved", [False, True])
def test_no_cell_and_no_update_writes_to_a_learners_script(solved):
    save(OWN_WORDS)
    Path("my_assistant.py").write_text("# from the first release")
    before = {file: file.read_bytes() for file in Path().glob("*.py")}
    hand_out(Path.cwd())
    run_notebook(solved=solved)
    assert {file: file.read_bytes() for file in Path().glob("*.py")} == before


def test_own_words_with_no_model_meet_the_scripted_one_in_the_notebook(capsys):
    save(OWN_WORDS)
    shown = "".join(
        str(value) for name, value in run_notebook().items() if name[0] == "<"
    )
    assert '(Scripted model) The tool\'s result was {"booked": "GIT101"' in shown
    printed = "".join(capsys.readouterr())
    assert (
        "A scripted model answers" in printed and "no recording" not in printed + shown
    )


def scripted_reply(question, *names):
    schema = {"type": "object", "properties": {"code": {}}, "required": ["code"]}
    tools = [
        {"type": "function", "function": {"name": name, "parameters": schema}}
        for name in names
    ]
    messages = [{"role": "user", "content": question}]
    create = run_notebook()["client"].chat.completions.create
    return create(model="m", messages=messages, tools=tools).choices[0].message


def test_on_a_tie_the_scripted_model_says_that_it_cannot_choose():
    names = ["find_classes", "book_seat", "cancel_booking"]
    reply = scripted_reply("Cancel my seat in PY101.", *names)
    assert not reply.tool_calls
    assert (
        "cannot choose between these tools: book_seat, cancel_booking" in reply.content
    )


@pytest.mark.parametrize(
    ("question", "name"),
    [
        ("Cancel my seat in PY101.", "cancel_seat"),
        ("Cancel my booking of a seat in PY101.", "cancel_booking"),
        ("Use cancel_booking on my seat in PY101.", "cancel_booking"),
    ],
)
def test_with_no_tie_the_scripted_model_calls_the_nearest_tool(question, name):
    [call] = scripted_reply(question, "book_seat", name).tool_calls
    assert (call.function.name, call.function.arguments) == (name, '{"code": "PY101"}')


# Each takes the place of the request in the solution.
WAYS_TO_STREAM = {
    "merge_stream": """
        from coursekit.calling import merge_stream
        from openai.types.chat import ChatCompletionMessage
        chunks = client.chat.completions.create(**request, stream=True)
        message = ChatCompletionMessage(**merge_stream(chunks, print)[0])""",
    "the SDK's helper": """
        from openai.lib.streaming.chat import ChatCompletionStreamState
        state = ChatCompletionStreamState()
        for chunk in client.chat.completions.create(**request, stream=True):
            state.handle_chunk(chunk)
        message = state.get_final_completion().choices[0].message""",
}


@pytest.mark.parametrize("lines", WAYS_TO_STREAM.values(), ids=WAYS_TO_STREAM)
def test_an_ask_that_streams_passes_and_runs(lines):
    start = OWN_WORDS.index("        response = ")
    end = OWN_WORDS.index("\n        messages.append(message)")
    request = "        request = dict(model=model, messages=messages, tools=TOOLS)"
    save(OWN_WORDS[:start] + request + lines + OWN_WORDS[end:])
    assert [text[:7] for text in verdicts(load(FILE))] == ["Correct"] * 3
    assert '"booked": "PY101"' in talk("Book a seat in the class PY101.\ny\n")


def test_an_endless_loop_in_the_file_is_stopped():
    loop = "    step = 0\n    while step < max_steps:\n        pass\n    for _ in"
    save(starter_with(SOLUTIONS | {3: SOLUTIONS[3].replace("    for _ in", loop)}))
    assert "The loop at `while step < max_steps:`" in verdicts(load(FILE))[2]


def old_copy(name):
    with zipfile.ZipFile(Path(__file__).with_name("scripts-of-18cd743.zip")) as files:
        return files.read(name).decode()


def test_an_old_copy_with_untouched_stubs_is_not_tried_yet():
    save(old_copy(FILE))
    assert all(text.startswith("Not tried yet") for text in verdicts(load(FILE)))


@pytest.mark.parametrize(
    "old",
    [[FILE], ["scripted_model.py"], [FILE, "scripted_model.py"]],
    ids=" and ".join,
)
def test_old_and_new_copies_work_side_by_side(old):
    for name in old:
        Path(name).write_text(old_copy(name), "utf-8")
    answers = "\n".join(SOLUTIONS.values()).replace("Book a seat in a", "Reserve a")
    heading = "# The terminal."
    save(Path(FILE).read_text("utf-8").replace(heading, f"{answers}\n{heading}"))

    assert [text[:7] for text in verdicts(load(FILE))] == ["Correct"] * 3
    said = talk("Book a seat in the class PY101.\ny\n")
    assert '(Scripted model) The tool\'s result was {"booked": "PY101"' in said


def test_the_scripted_model_streams_too():
    messages = [{"role": "user", "content": "Hello"}]
    create = run_notebook()["client"].chat.completions.create
    (chunk,) = create(model="m", messages=messages, stream=True)
    assert chunk.choices[0].delta.content.startswith("(Scripted model)")


@pytest.mark.parametrize(
    "source", [OWN_WORDS, WORKED], ids=["own words", "the solution"]
)
def test_with_no_model_the_script_books_only_after_a_yes(source):
    save(source)
    book = "Book a seat in the class PY101.\n"
    said = talk(f"/retry\n\n{book}n\n{book}y\nFind classes on Python.\n?\n{book}")
    assert '"Monday", "seats": 2' in said and "A scripted model answers" in said
    assert said.count("Allow book_seat") == 3 and "no recording" not in said
    assert said.count('"booked"') == 1  # the end of input is no yes


def test_the_untouched_script_says_what_it_lacks():
    assert "Write ask in assistant.py" in talk("Hello\n")


def test_after_a_429_a_retry_does_not_book_again(server):
    save(WORKED)
    busy = [failure(429, "Slow down.")] * 3  # the SDK tries three times
    server.replies = [BOOKING, *busy, completion("Booked.\x1b[2J")]
    said = talk("Book\ny\n/retry\n/retry\n", **hosted(server))
    assert (
        "too many requests" in said and "Booked." in said and "nothing to retry" in said
    )
    assert (
        said.count("Allow book_seat") == 1
        and "Scripted" not in said
        and "\x1b" not in said
    )
    assert server.seen[-1].body == server.seen[1].body


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send one process a Ctrl-C")
def test_ctrl_c_inside_a_tool_leaves_a_conversation_that_can_go_on(server):
    # A background job starts with Ctrl-C ignored, and a terminal's does not.
    interrupt = (
        "import signal\n"
        "    signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "    signal.raise_signal(signal.SIGINT)\n"
        '    return {"booked"'
    )
    save(WORKED.replace('return {"booked"', interrupt))
    server.replies = [BOOKING, completion("I am not sure.")]
    said = talk("Book\ny\n/retry\n", **hosted(server))
    assert "Stopped." in said and "I am not sure." in said and said.count("Allow") == 1
    request = checked(server.seen[-1].body)  # as strict as OpenAI
    assert len(request["messages"]) == 3


def test_with_its_last_block_replaced_the_script_needs_only_openai(server):
    rest, _, block = WORKED.partition('if __name__ == "__main__":')
    line = block.partition("Without it: ")[2].splitlines()[0]
    save(f"import sys\nsys.modules['coursekit'] = None\n{rest}\nimport openai\n{line}")
    assert "> Hi" in talk("Hello\n", OPENAI_BASE_URL=server.url, OPENAI_API_KEY="x")
