"""Put into a page the pictures that Jupyter shows and Sphinx would not find."""

import mimetypes
import re
from base64 import b64encode
from pathlib import Path
from urllib.parse import unquote

from nbformat import NotebookNode

# Sphinx misses one that was pasted, one with a space in its name, and any in HTML.
IN_MARKDOWN = re.compile(r"(!\[[^\]]*\]\(<?)(attachment:[^)>]+|[^)> %]*[ %][^)>]+)")
IN_HTML = re.compile(r"""(<img\s[^>]*?src=["'])([^"']+)""")


def embed(cell: NotebookNode, folder: Path) -> str:
    """Give a Markdown cell's text, with each such picture in place of its address."""

    def with_picture(found: re.Match[str]) -> str:
        opening, address = found.groups()
        return opening + (data_address(unquote(address), cell, folder) or address)

    text = IN_MARKDOWN.sub(with_picture, cell.source)
    return IN_HTML.sub(with_picture, text)


def data_address(name: str, cell: NotebookNode, folder: Path) -> str | None:
    """Give an address that holds a picture, or None if the lesson lacks it."""
    pasted = cell.get("attachments", {}).get(name.removeprefix("attachment:"))
    if pasted:
        kind, content = next(iter(pasted.items()))
        return f"data:{kind};base64,{content}"

    kind = mimetypes.guess_type(name)[0] or ""
    if name.startswith("data:") or not kind.startswith("image/"):
        return None
    if not (folder / name).is_file():
        return None
    return f"data:{kind};base64,{b64encode((folder / name).read_bytes()).decode()}"
