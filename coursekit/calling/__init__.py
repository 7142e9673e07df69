"""Function calling with no framework. Start at `Agent.ask`, in agent.py."""

from .agent import Agent, Reply
from .dispatch import Call, Tool, acts, run_call, toolbox
from .history import trim
from .schema import tool_schema
from .stream import merge_stream

__all__ = ["Agent", "Call", "Reply", "Tool"]
__all__ += ["acts", "merge_stream", "run_call", "tool_schema", "toolbox", "trim"]
