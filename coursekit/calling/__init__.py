"""Function calling with no framework: the finished form of what the lessons build.

schema.py     A function's entry for `tools=` (lesson 05)
tool.py       A function with its schema, which checks a call's arguments (05)
agent.py      The loop (06). Start here, at `Agent._loop`
reply.py      What the loop gives back
dispatch.py   Approve one call, run it, and make its result (06 and 10)
chat.py       One request to the Chat Completions API
stream.py     A streamed reply, put back together (07)
history.py    What to send of a long conversation (08), and where a turn stands
responses.py  One request to the Responses API (12)
typed.py      An answer as an object for other code (02)

What these import from `coursekit.support` deals with odd servers and odd Python. You
can take each such function at its name.
"""

from coursekit.support.data import Json
from coursekit.support.marks import acts
from coursekit.support.results import Text

from .agent import Agent
from .dispatch import Call, run_call
from .history import trim
from .reply import Reply, Usage
from .schema import tool_schema
from .stream import merge_stream
from .tool import Tool, toolbox
