"""Have a new model read its fixed prompts now, so that its first answer is quick."""

import httpx2

from coursekit.errors import CoursekitError
from coursekit.local import fixed_prompts, launch


def prepare() -> None:
    """Send the model a blank question and a blank result, as the finder would.

    Its server saves what it reads on the way: see `slot_cache.py`.
    """
    tools = [fixed_prompts.course_tools()["search_courses"]]
    address = launch.ensure_server()
    headers = {"Authorization": f"Bearer {address.key}"}
    # A proxy in the environment must not be sent a request for this computer.
    with httpx2.Client(headers=headers, timeout=None, trust_env=False) as client:
        for messages in (fixed_prompts.QUESTION, fixed_prompts.RESULT):
            body = {"messages": messages, "tools": tools, "max_tokens": 1}
            try:
                reply = client.post(f"{address.url}/chat/completions", json=body)
                reply.raise_for_status()
            except httpx2.HTTPError as error:
                raise CoursekitError(f"Its server failed: {error}") from None
