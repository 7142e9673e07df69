"""Read a reply's counts of tokens, which each API names in its own way."""

from coursekit.support.data import Json


def chat_token_counts(usage: Json | None) -> Json:
    """Give the fields of a `Usage`, from a chat reply's "usage"."""
    usage = usage or {}
    read = usage.get("prompt_tokens")
    written = usage.get("completion_tokens")
    reasoning = detail(usage, "completion_tokens_details", "reasoning_tokens")

    # Gemini counts its thinking in the total alone, and charges for it as output.
    total = usage.get("total_tokens") or 0
    if read is not None and written is not None and total > read + written:
        reasoning = total - read - written
        written += reasoning

    return {
        "input_tokens": read,
        "output_tokens": written,
        "cached_tokens": detail(usage, "prompt_tokens_details", "cached_tokens"),
        "reasoning_tokens": reasoning,
    }


def responses_token_counts(usage: Json | None) -> Json:
    """Give the fields of a `Usage`, from a Responses reply's "usage"."""
    usage = usage or {}
    return {
        "input_tokens": usage.get("input_tokens"),
        "output_tokens": usage.get("output_tokens"),
        "cached_tokens": detail(usage, "input_tokens_details", "cached_tokens"),
        "reasoning_tokens": detail(usage, "output_tokens_details", "reasoning_tokens"),
    }


def detail(usage: Json, group: str, name: str) -> int:
    """Give a count that a server may leave out, or send as null."""
    details = usage.get(group) or {}
    return details.get(name) or 0
