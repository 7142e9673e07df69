"""Split a docstring into a tool's description and the words for each parameter."""

import inspect
import re
from functools import partial

import docstring_parser

from coursekit.support.data import Function
from coursekit.support.signatures import inner_function

# We find the sections ourselves, since docstring_parser drops any text after them.
# A heading such as "Args:", and the indented lines under it.
GOOGLE = r"^(?:Args|Arguments|Parameters|Params|Returns):[ ]*(?:\n+[ ].*)+"
# An underlined heading, and its entries up to the next underlined heading.
NUMPY = r"^(?:Parameters|Returns)\n-+(?:\n+(?:[ ].*|[\w, ]+ :.*|\w+:.+|\S+)$(?!\n---))+"
# A line such as ":param city: ...", and the indented lines under it.
SPHINX = r"^:(?:param|type|returns?|rtype)\b.*(?:\n+[ ].*)*"
SECTION = re.compile(f"{GOOGLE}|{NUMPY}|{SPHINX}", re.MULTILINE)


def read_docstring(function: Function) -> tuple[str, dict[str, str]]:
    """Give a function's description, and the words for each of its parameters."""
    if function.__doc__ == partial.__doc__:  # This one only describes `partial` itself.
        function = inner_function(function)
    docstring = inspect.getdoc(function) or ""

    description = SECTION.sub("", docstring)
    description = re.sub(r"\n{3,}", "\n\n", description).strip()

    sections = "\n".join(SECTION.findall(docstring))
    parsed = docstring_parser.parse("\n" + sections)
    if parsed.description and parsed.description.strip():  # It could not read them.
        raise TypeError(
            "write each docstring entry as an indented `name: description`."
        )

    words = {}
    for entry in parsed.params:
        on_one_line = " ".join((entry.description or "").split())
        for name in entry.arg_name.split(","):  # NumPy's style allows "x, y : int".
            words[name.strip()] = on_one_line
    return description, words
