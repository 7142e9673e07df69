"""Installing, from a loopback server that answers as the Hugging Face hub does."""

import errno
import hashlib
import shutil
from types import SimpleNamespace

import gguf
import numpy as np
import pytest
from click.testing import CliRunner
from filelock import FileLock
from huggingface_hub import constants

from coursekit import CoursekitError, advice, cli, connect, settings
from coursekit.folder.lessons import lesson_files
from coursekit.local import convert, install, models, prepare, slot_cache
from coursekit.local.engine import Engine
from tests.connection.fakes import send, server  # noqa: F401 (a fixture)
from tests.course.running import run_lesson
from tests.local.tiny import (
    CHATML,
    SHARDS,
    TOKENS,
    checkpoint_files,
    make_model,
    weights,
)

FILES = checkpoint_files()


@pytest.fixture(autouse=True)
def hub(server, tmp_path, monkeypatch):  # noqa: F811
    files = dict(FILES)

    def reply(handler):
        if "/tree/" in handler.path:
            listing = [
                {"type": "file", "path": n, "size": 1, "oid": "0"} for n in files
            ]
            return send(200, listing)(handler)
        if (data := files.get(handler.path.rpartition("/")[2])) is None:
            return send(404, "Not found")(handler)
        start = int(
            handler.headers.get("Range", "bytes=0-").removeprefix("bytes=").rstrip("-")
        )
        handler.send_response(206 if start else 200)
        handler.send_header("ETag", hashlib.sha256(data).hexdigest())
        handler.send_header("Content-Length", str(len(data) - start))
        handler.end_headers()
        if handler.command == "HEAD":
            return None
        server.sent.append(handler.path.rpartition("/")[2])
        return handler.wfile.write(data[start:])

    server.replies, server.files, server.sent = [reply], files, []
    handler = server.RequestHandlerClass
    monkeypatch.setattr(handler, "do_HEAD", handler.do_GET, raising=False)
    template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", server.url)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub cache"))
    for build in models.BUILDS.values():
        monkeypatch.setitem(vars(build), "file_mb", 0)
    monkeypatch.setattr(models, "find_spec", bool)
    return server


@pytest.fixture(autouse=True)
def prepared(monkeypatch):
    """The models that were to read their prompts. test_launch.py has them do it."""
    models_prepared = []
    monkeypatch.setattr(
        prepare, "prepare", lambda: models_prepared.append(models.current())
    )
    monkeypatch.setattr(slot_cache, "has_files_for", models_prepared.__contains__)
    return models_prepared


def run_install(*options):
    result = CliRunner().invoke(cli.main, ["model", "install", *options])
    assert result.exit_code == 0, result.output
    return result.output


def files_kept():
    return {file.name for file in models.folder().rglob("*") if file.is_file()}


def work():
    return models.folder() / "unfinished" / install.REVISION


def write_all(folder, files):
    folder.mkdir(parents=True)
    for name, data in files.items():
        (folder / name).write_bytes(data)


def test_it_states_its_size_shows_progress_and_keeps_only_the_model():
    assert "not installed" in models.obstacle()
    output = run_install()
    assert models.DEFAULT.sizes in output.splitlines()[0]
    assert f"{SHARDS[1]}: 100%" in output
    assert models.is_built_in() and models.obstacle() is None
    assert files_kept() == {models.BUILT_IN_FILE, "chosen.txt"}


@pytest.mark.parametrize("options", [[], ["--small"]])
def test_a_second_install_has_nothing_to_do(options, hub, prepared):
    run_install(*options)
    hub.seen.clear()
    output = run_install(*options)
    assert output == "SmolLM3-3B is installed already. There is nothing to do.\n"
    assert hub.seen == [] and prepared == [models.current()]


def types_in(model):
    tensors = gguf.GGUFReader(model).tensors
    return {tensor.name: tensor.tensor_type.name for tensor in tensors}


def test_the_small_file_is_rounded_more_and_has_the_same_name_in_requests(monkeypatch):
    monkeypatch.delenv("COURSEKIT_PROVIDER")
    for options, kind in [([], "Q8_0"), (["--small"], "Q4_0")]:
        run_install(*options)
        types = types_in(models.current())
        assert types["blk.0.ffn_down.weight"] == kind
        assert types["token_embd.weight"] == "Q8_0"
        assert connect()[1] == "SmolLM3-3B" and models.is_built_in()


def test_a_build_takes_no_tensor_from_the_others_unfinished_install(
    monkeypatch, tmp_path
):
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space left"):
        patch.setattr(gguf.GGUFWriter, "write_tensor_data", fill_the_disk)
        install.install(build=models.SMALL)
    expected = make_model(tmp_path / "a.gguf", build=models.DEFAULT)
    assert install.install().read_bytes() == expected.read_bytes()


@pytest.fixture(params=["installed", "copied in", "named in the settings"])
def small_file(request, tmp_path, monkeypatch):
    """The file of version 0.2, where its install or a USB stick left it."""
    name = "SmolLM3-3B-coursekit.gguf"
    monkeypatch.delenv("COURSEKIT_PROVIDER")
    if request.param == "named in the settings":
        monkeypatch.setenv("COURSEKIT_LOCAL_MODEL", str(tmp_path / "stick" / name))
        return make_model(tmp_path / "stick" / name)

    make_model(models.folder() / name)
    if request.param == "installed":
        (models.folder() / "chosen.txt").write_text(name)
    return models.folder() / name


def test_whoever_has_the_small_file_goes_on_using_it_with_recordings(small_file):
    assert models.current() == small_file and models.obstacle() is None
    assert run_lesson(lesson_files()[4], solved=False)["reply"].calls


def test_whoever_has_the_small_file_is_told_of_the_better_one_once(small_file):
    assert "model install`" in models.news()
    assert models.news() is None


@pytest.mark.parametrize("options", [[], ["--small"]])
def test_whoever_chose_a_file_is_told_nothing(options):
    assert models.news() is None
    run_install(*options)
    assert models.news() is None


def test_an_earlier_install_reads_its_prompts_with_no_download(hub, prepared):
    make_model(models.SMALL.path)
    output = run_install("--small")
    assert prepared == [models.SMALL.path]
    assert hub.seen == [] and "download" not in output


def test_the_better_file_leaves_the_small_one_and_says_how_to_go_back(hub):
    make_model(models.SMALL.path)
    output = run_install()
    assert models.current() == models.DEFAULT.path
    assert "model install --small`" in output and str(models.SMALL.path) in output

    hub.seen.clear()
    assert "download" not in run_install("--small")
    assert models.current() == models.SMALL.path and hub.seen == []


def test_an_install_says_when_the_settings_choose_another_model(
    other, prepared, monkeypatch
):
    monkeypatch.setenv("COURSEKIT_LOCAL_MODEL", str(other))
    assert f"your settings choose {other}" in run_install()
    assert prepared == []


def test_a_model_that_does_not_run_is_still_installed(monkeypatch):
    def fail():
        raise CoursekitError("Memory is short.")

    monkeypatch.setattr(prepare, "prepare", fail)
    assert "did not run. Memory is short." in run_install()
    assert models.obstacle() is None


def test_small_is_refused_beside_a_source(other):
    result = CliRunner().invoke(cli.main, ["model", "install", "--small", str(other)])
    assert result.exit_code == 2 and "built-in model" in result.output


def test_the_file_has_our_template_and_tags_that_show_in_a_reply():
    fields = gguf.GGUFReader(install.install()).fields
    assert fields["tokenizer.chat_template"].contents() == models.TEMPLATE.read_text(
        "utf-8"
    )
    assert fields["tokenizer.ggml.tokens"].contents() == TOKENS
    kinds = dict(
        zip(TOKENS, fields["tokenizer.ggml.token_type"].contents(), strict=True)
    )
    assert kinds["<tool_call>"] == gguf.TokenType.USER_DEFINED
    assert kinds["<|im_end|>"] == gguf.TokenType.CONTROL


def test_smollm3_is_known_by_its_architecture_and_not_by_its_name(
    needs_llama_cpp, tmp_path
):
    assert Engine(make_model(tmp_path / "renamed.gguf")).is_smollm3
    assert not Engine(make_model(tmp_path / "smollm3.gguf", CHATML)).is_smollm3


def test_the_converted_weights_are_the_source_weights_with_q_interleaved(monkeypatch):
    monkeypatch.setattr(convert, "ROWS_AT_ONCE", 24)
    tensors = {
        tensor.name: tensor for tensor in gguf.GGUFReader(install.install()).tensors
    }
    source = weights()
    rows = [head + half + n for head in (0, 32) for n in range(16) for half in (0, 16)]
    for name, order in [("v", range(64)), ("q", rows)]:
        tensor = tensors[f"blk.0.attn_{name}.weight"]
        expected = source[f"model.layers.0.self_attn.{name}_proj.weight"][list(order)]
        assert (
            np.abs(gguf.dequantize(tensor.data, tensor.tensor_type) - expected).mean()
            < 0.1
        )


def test_a_source_in_the_hubs_cache_is_used_and_left_there(hub, tmp_path):
    name = "models--" + install.REPOSITORY.replace("/", "--")
    snapshot = tmp_path / "hub cache" / name / "snapshots" / install.REVISION
    write_all(snapshot, FILES)
    assert "download" not in run_install()
    assert hub.seen == [] and {file.name for file in snapshot.iterdir()} == set(FILES)


def test_a_download_goes_on_where_it_stopped(hub):
    start = {SHARDS[0]: FILES[SHARDS[0]][:999]}
    write_all(work(), start)
    install.install()
    assert [s.headers["Range"] for s in hub.seen if "Range" in s.headers] == [
        "bytes=999-"
    ]
    assert models.obstacle() is None


def test_a_damaged_download_is_thrown_away():
    write_all(work(), {SHARDS[0]: b"wrong"})
    with pytest.raises(CoursekitError, match="damaged"):
        install.install()
    assert install.install().exists()


def fill_the_disk(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize(
    ("tensor", "shard_left", "fetched_again"),
    [("blk.0.attn_k", SHARDS[0], [SHARDS[1]]), ("blk.0.ffn_up", SHARDS[1], [])],
)
def test_a_stopped_conversion_holds_one_shard_and_fetches_none_twice(
    tensor, shard_left, fetched_again, hub, monkeypatch, tmp_path
):
    def save_until_full(path, data, save=np.save):
        if path.stem == tensor:
            path.write_bytes(b"half")
            fill_the_disk()
        save(path, data)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space left"):
        patch.setattr(np, "save", save_until_full)
        install.install()
    assert files_kept() & set(SHARDS) == {shard_left}
    hub.sent.clear()
    expected = make_model(tmp_path / "a.gguf", build=models.DEFAULT)
    assert install.install().read_bytes() == expected.read_bytes()
    assert [name for name in hub.sent if name in SHARDS] == fetched_again


def test_a_half_written_file_does_not_count_as_installed(monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space left"):
        patch.setattr(gguf.GGUFWriter, "write_tensor_data", fill_the_disk)
        install.install()
    assert "not installed" in models.obstacle()
    assert install.install().exists()


@pytest.mark.parametrize(
    ("build", "size"), [(models.DEFAULT, "7.8 GB"), (models.SMALL, "6.7 GB")]
)
def test_a_small_disk_is_refused_before_the_download_with_the_stated_size(
    build, size, hub, monkeypatch
):
    monkeypatch.setattr(
        shutil, "disk_usage", lambda _: SimpleNamespace(free=6_000_000_000)
    )
    with pytest.raises(CoursekitError, match=f"needs {size}, and 6.0 GB is free"):
        install.install(build=build)
    assert f"needs {size}" in build.sizes and hub.seen == []


def test_a_second_install_is_kept_out():
    settings.home().mkdir()
    other = FileLock(settings.home() / "install.lock")
    with other, pytest.raises(CoursekitError, match="Another install"):
        install.install()


def test_nothing_is_removed_from_under_an_install():
    write_all(work(), {SHARDS[0]: b"the start"})
    with FileLock(settings.home() / "install.lock"):
        result = CliRunner().invoke(cli.main, ["model", "remove"])
    assert result.exit_code == 1 and "Another install" in result.output
    assert files_kept() == {SHARDS[0]}


def test_the_remedy_is_a_command_that_works_where_the_user_is(monkeypatch):
    for command in ("python start.py", "coursekit"):
        monkeypatch.setenv(advice.STARTED_WITH, command)
        assert f"`{command} model install`" in models.obstacle()


def test_a_hub_that_is_switched_off_is_explained(monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(CoursekitError, match="download failed.*HF_HUB_OFFLINE"):
        install.install()


@pytest.fixture(params=["installed", "named in the settings"])
def old_model(request, tmp_path, monkeypatch):
    """The folder as an install of the earlier built-in model left it."""
    name = "SmolLM2-1.7B-Instruct-coursekit.gguf"
    write_all(models.folder(), {name: b"GGUF old", "chosen.txt": name.encode()})
    (models.folder() / "unfinished").mkdir()
    if request.param == "named in the settings":
        monkeypatch.setenv(
            "COURSEKIT_LOCAL_MODEL", shutil.copy(str(models.folder() / name), tmp_path)
        )
    monkeypatch.delenv("COURSEKIT_PROVIDER")
    return models.folder() / name


def test_with_the_old_model_lessons_replay_and_one_line_says_how_to_install(
    old_model, capsys
):
    assert connect()[1] == models.BUILT_IN
    [line] = capsys.readouterr().out.splitlines()
    assert line.startswith("Recordings") and "model install`" in line
    assert run_lesson(lesson_files()[4], solved=False)["reply"].calls


def test_the_install_replaces_the_old_model(old_model):
    assert f"replaces {old_model.name}" in run_install()
    assert models.current() == models.DEFAULT.path and models.obstacle() is None
    assert not old_model.exists()


def test_remove_frees_the_old_model(old_model):
    CliRunner().invoke(cli.main, ["model", "remove"])
    assert not old_model.exists()


@pytest.fixture
def other(tmp_path):
    return make_model(tmp_path / "stick" / "other.gguf", CHATML)


@pytest.mark.parametrize(
    "source", ["folder", "file", "owner/name", "owner/name/other.gguf"]
)
def test_any_gguf_can_be_installed_and_removed(source, other, hub, monkeypatch):
    hub.files["other.gguf"] = other.read_bytes()
    install.install(
        {"folder": str(other.parent), "file": str(other)}.get(source, source)
    )
    monkeypatch.delenv("COURSEKIT_PROVIDER")
    assert connect()[1] == "other"
    CliRunner().invoke(cli.main, ["model", "remove"])
    assert other.exists() and files_kept() == set() and models.is_built_in()


@pytest.mark.parametrize("length", [0, 3, 1000, -100])
def test_a_file_that_is_cut_off_is_not_installed(other, length):
    other.write_bytes(other.read_bytes()[:length])
    with pytest.raises(CoursekitError, match="cut off"):
        install.install(str(other))
    assert files_kept() == set()


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("owner/name", "2 .gguf files"),
        ("owner/name/c.gguf", "0 .gguf"),
        ("/no/such place", "neither"),
        ("mistyped.gguf", "neither"),
    ],
)
def test_a_source_that_names_no_single_model_is_explained(source, words, hub):
    hub.files |= {"a.gguf": b"", "b.gguf": b""}
    with pytest.raises(CoursekitError, match=words):
        install.install(source)


def test_without_llama_cpp_nothing_is_downloaded(hub, monkeypatch):
    monkeypatch.setattr(models, "find_spec", lambda _: None)
    with pytest.raises(CoursekitError, match="xllamacpp"):
        install.install()
    assert hub.seen == []
