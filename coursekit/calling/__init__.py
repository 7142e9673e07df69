"""Function calling with no framework. Start at `Agent._loop`, in agent.py."""

from .agent import Agent, Reply, Usage
from .dispatch import Call, run_call
from .history import trim
from .results import Text
from .schema import tool_schema
from .stream import merge_stream
from .tool import Tool, acts, toolbox

__all__ = ["Agent", "Call", "Reply", "Text", "Tool", "Usage"]
__all__ += ["acts", "merge_stream", "run_call", "tool_schema", "toolbox", "trim"]
