"""Turn a file into Markdown, or say why that cannot be done.

Each library is imported when its kind of file is met, so the handbook needs none.
"""

import logging
import re
import unicodedata
import zipfile
from dataclasses import dataclass
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING
from xml.etree import ElementTree

if TYPE_CHECKING:
    from pypdf import PageObject, PdfReader

MEGABYTE = 1_000_000
TEXT_LIMIT = 5 * MEGABYTE
FILE_LIMIT = 100 * MEGABYTE  # A PDF or a Word file can be mostly pictures.
UNPACKED_LIMIT = 20 * MEGABYTE  # for the XML in a Word file, which is a zip

# A PDF can hold a letter's printed shape, such as one sign for "fi", which no search
# would match. These ranges have the shapes of Chinese, Latin, Hebrew and Arabic.
PRINTED_SHAPES = re.compile("[\u2f00-\u2fdf\ufb00-\ufdff\ufe70-\ufefc]+")

# Mammoth drops comments, and takes a title for a paragraph, unless it is told.
WORD_STYLES = "comment-reference => sup\np[style-name='Title'] => h1:fresh"
# The parts of a Word file that have text, and that mammoth does not read.
OTHER_WORD_PARTS = re.compile(r"word/(header|footer|diagrams/data)\d*\.xml")
TEXT_TAGS = ("}t", "}tab", "}br")  # the endings for text, a tab and a line break


class Unreadable(Exception):
    """A file gives no text. The message has the cause, and the remedy if any."""


@dataclass
class Document:
    """What was read from one file."""

    markdown: str
    missing: str = ""  # a sentence on the parts that could not be read


def read_document(file: Path) -> Document:
    """Read a file as its ending says, or raise `Unreadable`."""
    reader = READERS.get(file.suffix.lower())
    if reader is None:
        raise Unreadable("Only .md, .txt, .pdf and .docx files are read.")

    try:
        document = reader(file)
    except (Unreadable, PermissionError):
        raise
    except ImportError as error:
        raise Unreadable(f"It needs the package {error.name}.") from error
    except Exception as error:  # A damaged file can raise anything in a library.
        cause = f"It is damaged, or is not really a {file.suffix} file"
        raise Unreadable(f"{cause} ({type(error).__name__}).") from error

    if not document.markdown.strip():
        raise Unreadable("It has no text.")
    return document


def check_size(size: int, limit: int) -> None:
    if size > limit:
        advice = "Split it into smaller files."
        raise Unreadable(f"It holds more than {limit // MEGABYTE} MB. {advice}")


def verbatim(text: str) -> str:
    """Indent plain text, so that Markdown takes none of its lines for a heading."""
    return indent(text, "    ")


def read_markdown(file: Path) -> Document:
    check_size(file.stat().st_size, TEXT_LIMIT)
    not_utf8 = "It is not UTF-8 text. Save it again, with UTF-8 as the encoding."
    try:
        text = file.read_text("utf-8-sig")
    except UnicodeError as error:
        raise Unreadable(not_utf8) from error

    if "\0" in text:  # UTF-16 can pass for UTF-8, with this between its letters.
        raise Unreadable(not_utf8)
    return Document(text)


def read_plain_text(file: Path) -> Document:
    return Document(verbatim(read_markdown(file).markdown))


def read_pdf(file: Path) -> Document:
    """Give each page under a heading with its number, and then a form's answers."""
    check_size(file.stat().st_size, FILE_LIMIT)
    import pypdf

    # It warns of each small flaw that it works around, and does not name the file.
    logging.getLogger("pypdf").setLevel(logging.ERROR)
    try:
        pdf = pypdf.PdfReader(file)
        texts = [page_text(page) for page in pdf.pages]
    except pypdf.errors.FileNotDecryptedError as error:
        cause = "It is locked with a password. Save a copy that has none."
        raise Unreadable(cause) from error
    except pypdf.errors.DependencyError as error:  # as in a browser
        cause = f"It needs a package that is not installed here ({error})."
        raise Unreadable(f"{cause} Print it to a new PDF, and use that.") from error

    markdown = ""
    blank = []
    for number, text in enumerate(texts, 1):
        if text.strip():
            markdown += f"# Page {number}\n\n{verbatim(text)}\n\n"
        else:
            blank.append(str(number))

    advice = "If it is a scan, it needs text recognition (OCR) first."
    missing = []
    if blank:
        missing.append(f"These pages gave no text: {', '.join(blank)}. {advice}")
    try:
        markdown += form_answers(pdf)
    except Exception:  # A damaged form must not cost the pages.
        missing.append("The answers in its form could not be read.")

    if not markdown:
        raise Unreadable(f"It gave no text. {advice}")
    return Document(as_typed(markdown), " ".join(missing))


def page_text(page: "PageObject") -> str:
    """Give a page's text, or "" if it is damaged, so that the other pages are read."""
    from pypdf.errors import DependencyError

    try:
        return page.extract_text()
    except DependencyError:
        raise
    except Exception:
        return ""


def form_answers(pdf: "PdfReader") -> str:
    """Give what was filled in, which is not in the text of any page."""
    answers = ""
    for name, field in (pdf.get_fields() or {}).items():
        if field.value and isinstance(field.value, str):  # A signature is not text.
            answers += f"{name}: {field.value}\n"
    return f"# Form\n\n{verbatim(answers)}" if answers else ""


def as_typed(text: str) -> str:
    """Give a PDF's text with the letters that someone would type to search for it."""
    text = PRINTED_SHAPES.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)
    # A broken font can give half of a character, which SQLite refuses.
    return text.encode(errors="replace").decode()


def read_word(file: Path) -> Document:
    """Give the text with its headings, lists, tables, notes, comments and margins."""
    check_size(file.stat().st_size, FILE_LIMIT)
    import mammoth

    if not zipfile.is_zipfile(file):
        cause = "It is locked with a password, damaged, or not really a .docx file."
        raise Unreadable(f"{cause} Save a new copy from Word, with no password.")

    with zipfile.ZipFile(file) as archive:
        parts = [part for part in archive.infolist() if part.filename.endswith(".xml")]
        check_size(sum(part.file_size for part in parts), UNPACKED_LIMIT)
        other_text = other_word_text(archive)
        has_chart = any(part.filename.startswith("word/charts/") for part in parts)

    with file.open("rb") as stream:
        html = mammoth.convert_to_html(
            stream,
            style_map=WORD_STYLES,
            convert_image=lambda _picture: [],
        )
    markdown = word_markdown(html.value)
    if other_text:
        markdown += f"# Headers, footers and diagrams\n\n{verbatim(other_text)}"

    has_equation = any("oMath" in warning.message for warning in html.messages)
    if has_chart or has_equation:
        return Document(markdown, "Its charts and equations are left out.")
    return Document(markdown)


def word_markdown(html: str) -> str:
    """Turn mammoth's HTML into Markdown whose only headings are the document's own."""
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    converter = MarkdownConverter(
        heading_style="atx",
        strip=["strong", "em"],
        sup_symbol="<sup>",  # or ten squared would read as 102
        table_infer_header=True,
        escape_asterisks=False,
        escape_underscores=False,
    )
    # A soft hyphen is invisible, and would cut its word in two for the search.
    document = BeautifulSoup(html.replace("\u00ad", ""), "html.parser")
    for inner_link in document.select("a[href^='#']"):
        inner_link.unwrap()

    markdown = ""
    for block in document.find_all(recursive=False):
        text = converter.convert(str(block))
        if re.fullmatch(r"h\d", block.name):
            markdown += f"{text}\n\n"
        elif block.find(["li", "dt"], id=True):  # Mammoth puts these at the end.
            markdown += f"# Notes and comments\n\n{verbatim(text)}\n\n"
        else:
            markdown += f"{verbatim(text)}\n\n"
    return markdown


def other_word_text(archive: zipfile.ZipFile) -> str:
    """Give the paragraphs of a Word file's headers, footers and diagrams."""
    paragraphs = []
    for name in sorted(filter(OTHER_WORD_PARTS.fullmatch, archive.namelist())):
        part = ElementTree.fromstring(archive.read(name))
        for paragraph in part.iterfind(".//{*}p"):
            pieces = paragraph.iterfind(".//{*}r/*")
            kept = [piece for piece in pieces if piece.tag.endswith(TEXT_TAGS)]
            paragraphs.append("".join(piece.text or " " for piece in kept))
    return "\n".join(paragraphs).strip()


READERS = {
    ".md": read_markdown,
    ".markdown": read_markdown,
    ".txt": read_plain_text,
    ".pdf": read_pdf,
    ".docx": read_word,
}
