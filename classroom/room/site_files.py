"""Serve the built site: with the right types, compressed, and cached by browsers."""

import gzip
import re
import threading
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from urllib.parse import quote

from flask import Blueprint, abort, redirect, request, send_file
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, Field, ValidationError
from werkzeug.security import safe_join

from coursekit.errors import CoursekitError
from coursekit.folder.files import visible_files

# Windows takes its own table from the registry, where .js is often plain text.
COMPRESSED_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".ipynb": "application/json",
    ".js": "text/javascript",
    ".json": "application/json",
    ".md": "text/plain",
    ".mjs": "text/javascript",
    ".py": "text/plain",
    ".svg": "image/svg+xml",
    ".txt": "text/plain",
    ".wasm": "application/wasm",
    ".webmanifest": "application/manifest+json",
}
TYPES = COMPRESSED_TYPES | {
    ".gif": "image/gif",
    ".ico": "image/x-icon",
    ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg",
    ".pdf": "application/pdf",
    ".png": "image/png",
    ".woff": "font/woff",
    ".woff2": "font/woff2",
    ".zip": "application/zip",
}
PUBLIC_DOT_FILE = ".env.example"  # The docs offer it as a download.
CONTENT_HASH = re.compile(r"[0-9a-f]{16}")
PYTHONS_FOLDER = re.compile(r"pyodide-[0-9a-f]{16}")  # See web/runtime.py.
YEAR = 365 * 24 * 60 * 60


class Lesson(BaseModel):
    number: str
    title: str
    address: str
    exercises: list[str]


class Course(BaseModel):
    lessons: list[Lesson] = Field(min_length=1)


class NotASite(CoursekitError):
    """The folder has no list of lessons, so it is no site, or an old one."""


class Site:
    """A built site. It may be built again while the room runs."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.packed: dict[Path, tuple[str, bytes]] = {}  # a version, and its bytes
        self.packing = threading.Lock()
        try:
            self.course = self.read_course()
        except (OSError, ValidationError):
            raise NotASite(f"{folder} is not a build of today's site.") from None

    def read_course(self) -> Course:
        return Course.model_validate_json((self.folder / "course.json").read_bytes())

    def lessons(self) -> list[Lesson]:
        with suppress(OSError, ValidationError):  # A build is writing it just now.
            self.course = self.read_course()
        return self.course.lessons

    def find(self, path: str) -> Path | None:
        """Give the file or folder at an address, unless it is hidden or outside."""
        joined = safe_join(str(self.folder), path)
        if joined is None:
            return None

        try:
            found = Path(joined).resolve(strict=True)
            parts = found.relative_to(self.folder).parts
        except (OSError, ValueError):
            return None

        if any(part.startswith(".") and part != PUBLIC_DOT_FILE for part in parts):
            return None
        return found

    def compressed(self, file: Path) -> bytes:
        """Give the file as gzip. Each version of it is compressed only once."""
        version = version_of(file)
        with self.packing:
            if file not in self.packed or self.packed[file][0] != version:
                content = gzip.compress(file.read_bytes(), compresslevel=6, mtime=0)
                self.packed[file] = (version, content)
            return self.packed[file][1]

    def compress_all(self) -> None:
        for path in visible_files(self.folder):
            file = self.find(path)
            if file and file.suffix in COMPRESSED_TYPES:
                self.compressed(file)


def version_of(file: Path) -> str:
    status = file.stat()
    return f"{status.st_mtime_ns:x}-{status.st_size:x}"


def seconds_to_keep(file: Path) -> int:
    """Say how long a browser may use its copy before it asks again."""
    if PYTHONS_FOLDER.fullmatch(file.parent.name):
        return YEAR  # So Python can start while the room is away.
    if file.suffix in (".html", ".json") or "my-lessons" in file.parts:
        return 0  # These show a new build.
    if CONTENT_HASH.search(file.name):
        return YEAR
    return 600


def send(site: Site, file: Path) -> ResponseReturnValue:
    as_gzip = file.suffix in COMPRESSED_TYPES and request.accept_encodings["gzip"] > 0
    # The server sends a file object bit by bit, with no thread waiting on the learner.
    response = send_file(
        BytesIO(site.compressed(file)) if as_gzip else file,
        mimetype=TYPES.get(file.suffix.lower(), "application/octet-stream"),
        etag=version_of(file) + ("-gzip" if as_gzip else ""),
        max_age=seconds_to_keep(file),
    )
    response.vary.add("Accept-Encoding")
    if as_gzip:
        response.content_encoding = "gzip"
    return response


def site_files(site: Site) -> Blueprint:
    files = Blueprint("site", __name__)

    @files.get("/")
    @files.get("/<path:path>")
    def site_file(path: str = "") -> ResponseReturnValue:
        found = site.find(path)
        if found and found.is_dir():
            if not request.path.endswith("/"):
                query = request.query_string.decode(errors="replace")
                name = quote(path.rpartition("/")[2])
                return redirect(f"./{name}/?{query}".removesuffix("?"))
            found = site.find(f"{path}index.html")

        if not found or not found.is_file():
            abort(404)
        return send(site, found)

    return files
