"""Installing, from a loopback server that answers as the Hugging Face hub does."""

import errno
import hashlib
import shutil
from types import SimpleNamespace

import gguf
import numpy as np
import pytest
from huggingface_hub import constants

from coursekit import CoursekitError, connect
from coursekit.local import convert, install, models
from tests.connection.fakes import send, server  # noqa: F401 (a fixture)
from tests.local.tiny import checkpoint_files, make_model, weights

FILES = checkpoint_files()


@pytest.fixture(autouse=True)
def hub(server, tmp_path, monkeypatch):  # noqa: F811
    files = dict(FILES)

    def reply(handler):
        if "/tree/" in handler.path:
            listing = [{"type": "file", "path": n, "size": 1, "oid": "0"} for n in files]
            return send(200, listing)(handler)
        if (data := files.get(handler.path.rpartition("/")[2])) is None:
            return send(404, "Not found")(handler)
        start = int(handler.headers.get("Range", "bytes=0-").removeprefix("bytes=").rstrip("-"))
        handler.send_response(206 if start else 200)
        handler.send_header("ETag", hashlib.sha256(data).hexdigest())
        handler.send_header("Content-Length", str(len(data) - start))
        handler.end_headers()
        return handler.command == "HEAD" or handler.wfile.write(data[start:])

    server.replies, server.files = [reply], files
    handler = server.RequestHandlerClass
    monkeypatch.setattr(handler, "do_HEAD", handler.do_GET, raising=False)
    template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", server.url)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub cache"))
    monkeypatch.setattr(models, "BUILT_IN_MB", 0)
    monkeypatch.setattr(models, "has_engine", lambda: True)
    return server


def files_kept():
    return {file.name for file in models.folder().rglob("*") if file.is_file()}


def write_all(folder, files):
    folder.mkdir(parents=True)
    for name, data in files.items():
        (folder / name).write_bytes(data)


def test_it_shows_progress_and_keeps_the_model_but_not_its_source(capsys):
    assert "not installed" in models.obstacle()
    assert install.install().is_built_in and models.obstacle() is None
    assert "model.safetensors: 100%" in capsys.readouterr().err
    assert models.current().tool_prompt == "Tools: {{ tools }}"
    assert files_kept() == {models.BUILT_IN_FILE, "chosen.txt"}


def test_the_converted_weights_are_the_source_weights_with_q_interleaved():
    tensors = {tensor.name: tensor for tensor in gguf.GGUFReader(install.install().path).tensors}
    source = weights(260)
    rows = [head + half + n for head in (0, 32) for n in range(16) for half in (0, 16)]
    for name, order in [("v", range(64)), ("q", rows)]:
        tensor = tensors[f"blk.0.attn_{name}.weight"]
        expected = source[f"model.layers.0.self_attn.{name}_proj.weight"][list(order)]
        assert np.abs(gguf.dequantize(tensor.data, tensor.tensor_type) - expected).mean() < 0.1


def test_a_source_in_the_hubs_cache_is_used_and_left_there(hub, tmp_path):
    name = "models--" + install.REPOSITORY.replace("/", "--")
    snapshot = tmp_path / "hub cache" / name / "snapshots" / install.REVISION
    write_all(snapshot, FILES)
    install.install()
    assert hub.seen == [] and {file.name for file in snapshot.iterdir()} == set(FILES)


def test_a_download_goes_on_where_it_stopped(hub):
    start = {"model.safetensors": FILES["model.safetensors"][:999]}
    write_all(install.work_folder() / install.REVISION, start)
    install.install()
    assert [s.headers["Range"] for s in hub.seen if "Range" in s.headers] == ["bytes=999-"]
    assert models.obstacle() is None


def test_a_damaged_download_is_thrown_away():
    write_all(install.work_folder() / install.REVISION, {"model.safetensors": b"wrong"})
    with pytest.raises(CoursekitError, match="damaged"):
        install.install()
    assert install.install().path.exists()


def test_a_disk_that_fills_up_leaves_nothing_that_counts_as_installed(monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(convert, "read_tensor", full)
    with pytest.raises(CoursekitError, match="No space left"):
        install.install()
    assert "not installed" in models.obstacle()


def test_a_small_disk_is_refused_before_the_download(monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=100_000_000))
    with pytest.raises(CoursekitError, match="0.1 GB is free"):
        install.install()
    assert sum(f.stat().st_size for f in models.folder().rglob("*.safetensors")) == 0


@pytest.fixture
def other(tmp_path):
    return make_model(tmp_path / "stick" / "other.gguf")


@pytest.mark.parametrize("source", ["folder", "file", "owner/name", "owner/name/other.gguf"])
def test_any_gguf_can_be_installed_and_removed(source, other, hub, monkeypatch):
    hub.files["other.gguf"] = other.read_bytes()
    install.install({"folder": str(other.parent), "file": str(other)}.get(source, source))
    monkeypatch.delenv("COURSEKIT_PROVIDER")
    assert connect()[1] == "other"
    assert install.remove() == other.stat().st_size  # and so the original is still there
    assert files_kept() == set() and models.current().is_built_in


@pytest.mark.parametrize("length", [0, 3, 1000, -100])
def test_a_file_that_is_cut_off_is_not_installed(other, length):
    other.write_bytes(other.read_bytes()[:length])
    with pytest.raises(CoursekitError, match="cut off"):
        install.install(str(other))
    assert files_kept() == set()


@pytest.mark.parametrize(
    ("source", "words"),
    [("owner/name", "several models"), ("owner/name/c.gguf", "404"), ("/no/such place", "neither")],
)
def test_a_source_that_names_no_single_model_is_explained(source, words, hub):
    hub.files |= {"a.gguf": b"", "b.gguf": b""}
    with pytest.raises(CoursekitError, match=words):
        install.install(source)


def test_without_llama_cpp_nothing_is_downloaded(hub, monkeypatch):
    monkeypatch.setattr(models, "has_engine", lambda: False)
    with pytest.raises(CoursekitError, match="xllamacpp"):
        install.install()
    assert hub.seen == []


def test_the_remedy_is_a_command_that_works_in_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "`coursekit model install`" in models.obstacle()
    (tmp_path / "start.py").touch()
    assert "`python start.py model install`" in models.obstacle()
