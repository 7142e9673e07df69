"""Function calling with no framework. Start at `Agent._loop`, in agent.py."""

from .agent import Agent, Reply, Usage
from .dispatch import Call, run_call
from .history import trim
from .results import Text
from .schema import Json, tool_schema
from .stream import merge_stream
from .tool import Tool, acts, toolbox
