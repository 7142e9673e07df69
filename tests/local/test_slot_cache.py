"""The prompts that are kept on disk, on the real llama.cpp with a tiny model."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from coursekit.calling import tool_schema
from coursekit.local import engine as engine_module
from coursekit.local import fixed_prompts, models, slot_cache
from coursekit.local.engine import Engine
from coursekit.tools import READ_ONLY, calculator, search_courses, send_email
from tests.local.test_server import ASKS, RESULT, TOOLS, USER, create
from tests.local.tiny import TOKENS, make_model

FINDER = [tool_schema(search_courses)]
SECRET = "zq-private-zq"


class Counting(Engine):
    """Counts the tokens that the model had to read. Here a token is about a letter."""

    tokens_read = 0

    def fetch(self, client, path, body=None):
        reply = super().fetch(client, path, body)
        self.tokens_read += reply.get("timings", {}).get("prompt_n", 0)
        return reply


@pytest.fixture
def model(needs_llama_cpp, tmp_path):
    return make_model(tmp_path / "a model.gguf")


@pytest.fixture
def new_server(model, serving):
    """Send a new server each kind of prompt. Give the replies and the tokens read."""

    def run(*tool_lists, system="Be brief.", question=USER, result=RESULT):
        engine = Counting(model)
        start = [{"role": "system", "content": system}, question]
        replies = []
        with serving(engine) as client:
            for tools in tool_lists or [FINDER]:
                for messages in (start, [*start, ASKS, result]):
                    reply = create(client, messages=messages, tools=tools, max_tokens=8)
                    engine.tokens_read += reply.timings["prompt_n"]
                    replies.append(reply.choices[0].message.content)
        return replies, engine.tokens_read

    return run


def files():
    return sorted(models.slots_folder().iterdir())


def holds(text):
    """Whether any file has these words. llama.cpp saves each token in four bytes."""
    letters = [TOKENS.index(letter).to_bytes(4, "little") for letter in text]
    return any(b"".join(letters) in file.read_bytes() for file in files())


def test_a_second_server_reads_only_the_conversation_and_replies_the_same(
    new_server, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.setattr(slot_cache.SlotCache, "load", lambda *_: None)
        with_no_cache, read_with_no_cache = new_server()
    assert files() == []

    while_filling, _ = new_server()
    from_the_cache, read = new_server()
    assert with_no_cache == while_filling == from_the_cache and all(from_the_cache)
    assert read < 700 and read_with_no_cache > 4000


def test_the_fixed_examples_serve_a_users_own_tools_too(new_server):
    _, first = new_server(TOOLS)
    _, second = new_server(TOOLS[::-1])
    assert second < first - 3000


def test_a_conversation_is_not_read_again_at_each_turn(serving, model):
    messages = [USER | {"content": "x" * 500}]
    with serving(Counting(model)) as client:
        request = {"messages": messages, "tools": FINDER, "tool_choice": "required"}
        replies = [create(client, **request, max_tokens=1) for _ in range(2)]
    assert replies[0].timings["prompt_n"] > 500 > replies[1].timings["prompt_n"]


def test_no_file_holds_a_users_words(new_server):
    [ours] = FINDER
    reworded = {**ours, "function": ours["function"] | {"description": SECRET}}
    parameters = {"type": "object", "properties": {SECRET: {}}, "required": [SECRET]}
    reshaped = {**ours, "function": ours["function"] | {"parameters": parameters}}
    own = {"type": "function", "function": {"name": SECRET}}

    new_server(
        [own],
        [reworded],
        [reshaped],
        [ours, own],
        [tool_schema(calculator), own, ours],
        system=SECRET,
        question=USER | {"content": SECRET},
        result=RESULT | {"content": SECRET},
    )
    assert holds("search_courses") and holds("calculator")
    assert not holds(SECRET)


def test_each_of_the_courses_tools_is_known():
    for function in [*READ_ONLY, send_email]:
        offered = [tool_schema(function)]
        assert fixed_prompts.stand_in_tools(offered)[-1] == offered


def change_the_weights(model, monkeypatch):
    """With the same name, size and date."""
    before = model.stat()
    model.write_bytes(model.read_bytes()[:-64] + bytes(64))
    os.utime(model, ns=(before.st_atime_ns, before.st_mtime_ns))


def change_llama_cpp(model, monkeypatch):
    monkeypatch.setattr(engine_module, "version", lambda _: "another")


@pytest.mark.parametrize("change", [change_the_weights, change_llama_cpp])
def test_nothing_is_restored_after_a_change(change, new_server, model, monkeypatch):
    if change is change_the_weights and os.name == "nt":
        pytest.skip("Windows keeps no time of change but the one that can be set")
    _, first = new_server()
    change(model, monkeypatch)
    assert not slot_cache.has_files_for(model)
    assert new_server()[1] == first


def test_a_changed_template_is_read_and_saved_anew(new_server, tmp_path, monkeypatch):
    new_server()
    changed = tmp_path / "changed.jinja"
    changed.write_text(models.TEMPLATE.read_text("utf-8").replace("Settings", "Rules"))
    monkeypatch.setattr(models, "TEMPLATE", changed)

    replies, _ = new_server()
    assert holds("Rules")
    shutil.rmtree(models.slots_folder())
    assert new_server()[0] == replies


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-4000] + b"\x7f" * 4000,
    ],
    ids=["empty", "cut off", "overwritten"],
)
def test_a_damaged_file_is_made_again(damage, new_server):
    first = new_server()
    sound = {file: file.read_bytes() for file in files()}
    for file, data in sound.items():
        file.write_bytes(damage(data))

    assert new_server() == first
    assert {file: file.read_bytes() for file in files()} == sound


def test_a_file_that_llama_cpp_refuses_is_made_again(new_server):
    first = new_server()
    names = files()
    for file in names:
        file.write_bytes(b"Its checksum is right, but this is no slot.")
        stem = file.stem.rpartition("-")[0]
        file.rename(file.with_stem(f"{stem}-{slot_cache.checksum(file)}"))

    assert new_server() == first
    assert files() == names


def test_a_folder_that_cannot_be_written_costs_only_time(new_server):
    replies, _ = new_server()
    shutil.rmtree(models.slots_folder())
    models.slots_folder().write_text("a file in its place")
    assert new_server()[0] == replies


def test_two_servers_fill_it_at_once(new_server):
    with ThreadPoolExecutor(2) as pool:
        both = list(pool.map(lambda _: new_server()[0], range(2)))
    replies, read = new_server()
    assert both == [replies, replies] and read < 700
    assert {file.suffix for file in files()} == {".slot"}


def test_what_was_used_longest_ago_goes_when_it_is_full(new_server, monkeypatch):
    new_server()
    size = sum(file.stat().st_size for file in files())
    left_over = models.slots_folder() / "by a server that was killed.unfinished"
    left_over.write_bytes(bytes(1000))
    os.utime(left_over, (0, 0))
    monkeypatch.setattr(slot_cache, "MAX_BYTES", size)

    new_server([tool_schema(calculator)])
    assert sum(file.stat().st_size for file in files()) <= size
    assert not left_over.exists()
    assert holds("calculator") and new_server([tool_schema(calculator)])[1] < 700
