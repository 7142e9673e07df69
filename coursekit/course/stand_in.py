"""Let a script stand in for the model, for a learner who has no live one."""

import httpx2
from openai import OpenAI
from openai.types.chat import ChatCompletionMessage

from coursekit import connect
from coursekit.connection.replay import NoModelError
from coursekit.course.scripted import Script, client_for
from coursekit.local import models
from coursekit.local.responses_api import to_chat
from coursekit.support.data import Json


def connect_with_stand_in(script: Script) -> tuple[OpenAI, str]:
    """Give what `connect()` gives, if there is a live model.

    If there is none, the client replays what has a recording, and `script` answers
    the rest. The script must tell the learner that it is not a model.
    """
    client, model = connect()
    if has_live_model(client):
        return client, model

    def replay_or_script(request: Json) -> ChatCompletionMessage | httpx2.Response:
        is_responses = "input" in request
        path = "/responses" if is_responses else "/chat/completions"
        try:
            replay = client.post(path, body=request, cast_to=httpx2.Response)
        except NoModelError:
            return script(to_chat(request) if is_responses else request)
        return httpx2.Response(200, headers=replay.headers, content=replay.content)

    return client_for(replay_or_script), model


def has_live_model(client: OpenAI) -> bool:
    provider = client.provider  # type: ignore[attr-defined]  # `connect()` adds it.
    if provider.kind == "recorded":
        return False
    return not (provider.is_local and models.obstacle())
