"""Lesson 14's plumbing: from a folder of documents to text under headings.

- `folder.py` reads a folder, and says what it left out. Start there, at `read_pages`.
- `formats.py` turns each kind of file into Markdown.
- `headings.py` divides Markdown at its headings.
"""

from coursekit.course.documents.folder import read_pages
from coursekit.course.documents.headings import sections

__all__ = ["read_pages", "sections"]
