"""Test a program that uses a model, with no key (lesson 18).

A scripted client tests your code, and a recorded one tests your prompt.
"""

from coursekit.connection.own_recordings import NoRecordingError, recorded_client
from coursekit.course.scripted import (
    asks_for,
    client_for,
    says,
    scripted_client,
    tool_call,
)

__all__ = [
    "NoRecordingError",
    "asks_for",
    "client_for",
    "recorded_client",
    "says",
    "scripted_client",
    "tool_call",
]
