"""Where llama.cpp's replies differ from OpenAI's. The model's words and calls stay as they are."""

from collections.abc import Iterator

from coursekit.protocol import Json


def response_event(limit: int, item_ids: list[str], numbers: Iterator[int], event: Json) -> Json:
    """A whole response, or one event. llama.cpp numbers nothing, and calls a cut reply complete."""
    response = event.get("response", event)
    if response.get("usage", {}).get("output_tokens", 0) >= limit:
        response.update(status="incomplete", incomplete_details={"reason": "max_output_tokens"})
    if "response" in event:
        response.setdefault("output", [])
        event["type"] = event["type"].replace("completed", response["status"])
    if event.get("type") == "response.output_item.added":
        item_ids.append(event["item"]["id"])
    if item_id := event.get("item_id") or event.get("item", {}).get("id"):
        event.update(output_index=item_ids.index(item_id), content_index=0)
    return event | {"sequence_number": next(numbers)} if "type" in event else event
