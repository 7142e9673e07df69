"""Have a new model read its fixed prompts now, so that its first answer is quick."""

import httpx2

from coursekit.errors import CoursekitError
from coursekit.local import fixed_prompts, launch


def prepare() -> None:
    """Send the current model each kind of request that lesson 04's finder sends.

    Its server saves what it reads on the way: see `slot_cache.py`.
    """
    finder = {"tools": [fixed_prompts.course_tools()["search_courses"]]}
    requests = [
        {"messages": fixed_prompts.QUESTION, "tool_choice": "none"},
        {"messages": fixed_prompts.QUESTION, "tool_choice": "auto"},
        {"messages": fixed_prompts.RESULT, "tool_choice": "auto"},
    ]

    address = launch.ensure_server()
    headers = {"Authorization": f"Bearer {address.key}"}
    # A proxy in the environment must not be sent a request for this computer.
    with httpx2.Client(headers=headers, timeout=None, trust_env=False) as client:
        for request in requests:
            body = finder | request | {"max_tokens": 1}
            try:
                reply = client.post(f"{address.url}/chat/completions", json=body)
                reply.raise_for_status()
            except httpx2.HTTPError as error:
                raise CoursekitError(f"Its server failed: {error}") from None
