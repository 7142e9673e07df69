"""Record any provider's replies in a folder of the learner's, and replay them."""

import json
from pathlib import Path

import httpx2
import openai

from coursekit import CoursekitError
from coursekit.connection import differences, recording, replay
from coursekit.connection.client import connect
from coursekit.support.data import Json
from coursekit.support.secrets import hide_secrets

# A request holds the model's name, and a computer with no settings must know it too.
MODEL_FILE = "model.txt"
ADDRESS = "http://recordings.invalid"  # Nothing is ever sent there.
HOW_TO_RECORD = "To ask your provider and save its reply, use record=True."


class NoRecordingError(CoursekitError, openai.OpenAIError):
    """A request has no recording that can be used."""


def recorded_client(
    folder: str | Path, *, record: bool = False
) -> tuple[openai.OpenAI, str]:
    """Give a client that replays the recordings in `folder`, and the model's name.

    It needs no key, and sends nothing. With `record=True`, a request that has no
    recording goes to the provider that `connect()` gives, and the reply is saved.
    """
    folder = Path(folder).resolve()
    if record:
        provider, model = connect()
    else:
        provider = None
        model = recorded_model(folder)

    client = openai.OpenAI(
        base_url=ADDRESS,
        api_key="no-key",
        http_client=httpx2.Client(transport=Recordings(folder, model, provider)),
        max_retries=0,
    )
    return client, model


def recorded_model(folder: Path) -> str:
    """Give the name of the model that was last recorded in the folder."""
    file = folder / MODEL_FILE
    if not file.is_file():
        return "no-model"
    return file.read_text("utf-8-sig").strip()


class Recordings(httpx2.BaseTransport):
    """Answers from the folder. With a `provider`, it first records what is missing."""

    def __init__(
        self, folder: Path, model: str, provider: openai.OpenAI | None
    ) -> None:
        self.folder = folder
        self.model = model
        self.provider = provider

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        if "json" not in request.headers.get("content-type", ""):
            raise NoRecordingError("Only a request with a JSON body can be recorded.")

        file = self.folder / replay.file_for(request).name
        if self.provider:
            self.record(self.provider, file, request)
        if not file.is_file():
            raise NoRecordingError(self.describe_miss(request))

        read_recording(file)  # This names a damaged file.
        return replay.load(file)

    def record(
        self, provider: openai.OpenAI, file: Path, request: httpx2.Request
    ) -> None:
        """See that this request has a recording."""
        # A refusal is asked again, since its cause may have been mended.
        if not file.is_file() or read_recording(file)["status"] != 200:
            response = ask(provider, request)
            check_fit_to_keep(request, response)
            self.folder.mkdir(parents=True, exist_ok=True)
            recording.save(file, request, response, keep_clocks=True)

        # Only now, so that a mistyped model cannot put good recordings out of use.
        is_first = not (self.folder / MODEL_FILE).is_file()
        if is_first or read_recording(file)["status"] == 200:
            (self.folder / MODEL_FILE).write_text(f"{self.model}\n", "utf-8")

    def describe_miss(self, request: httpx2.Request) -> str:
        """Say that a request has no recording, and how it differs from the nearest."""
        recorded = {}
        for file in sorted(self.folder.glob("[0-9a-f]" * 16 + ".json")):
            saved = read_recording(file)
            recorded[file.name] = {"path": saved["path"], **saved["request"]}
        if not recorded:
            return f"{self.folder} has no recordings. {HOW_TO_RECORD}"

        sent = {"path": request.url.path, **json.loads(request.content)}
        name, lines = differences.nearest(sent, recorded)
        heading = f"This request has no recording. It differs from the nearest, {name}:"
        return hide_secrets("\n".join([heading, *lines, HOW_TO_RECORD]))


def ask(provider: openai.OpenAI, request: httpx2.Request) -> httpx2.Response:
    """Give the provider's whole reply, or its refusal. Other failures are raised."""
    body = json.loads(request.content)
    try:
        response = provider.post(request.url.path, body=body, cast_to=httpx2.Response)
    except openai.BadRequestError as refusal:
        # Code may catch a refusal and ask in another way, so that must replay too.
        return httpx2.Response(400, json={"error": refusal.body})
    return response


def check_fit_to_keep(request: httpx2.Request, response: httpx2.Response) -> None:
    """Raise for a reply that is not whole, or that would put a secret in the folder."""
    if not recording.is_worth_keeping(response):
        raise NoRecordingError("The reply failed or broke off, so it was not saved.")

    text = request.content.decode() + response.text
    if hide_secrets(text) != text:
        raise NoRecordingError(
            "The request or its reply holds a key or a password, so it was not saved. "
            f"The reply ended: {hide_secrets(response.text)[-200:]}"
        )


def read_recording(file: Path) -> Json:
    """Give what a recording holds."""
    try:
        saved: Json = json.loads(file.read_bytes())
    except ValueError:
        raise NoRecordingError(
            f"{file} is damaged, perhaps by a merge. Delete it, and record again."
        ) from None
    return saved
