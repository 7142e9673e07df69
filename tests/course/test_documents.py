"""Lesson 14 reads a learner's own documents, and accounts for every file."""

import subprocess
import sys
import zipfile
from pathlib import Path

import pypdf
import pytest
from pypdf.generic import (
    ArrayObject,
    DictionaryObject,
    NameObject,
    StreamObject,
    TextStringObject,
)

from coursekit.course.documents import folder, formats, read_pages, sections
from coursekit.folder.lessons import NOTEBOOKS
from tests.course.running import run_lesson

# Made for these tests, with python-docx, LibreOffice Writer and fpdf2.
SAMPLES = Path(__file__).with_name("documents")


@pytest.fixture
def lesson(capsys):
    names = run_lesson(NOTEBOOKS / "14-your-own-documents.ipynb", solved=False)
    capsys.readouterr()
    return names


def notes_with(files):
    """Make a folder from each file's name and its text or bytes."""
    for name, content in files.items():
        file = Path("notes", name)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
    return "notes"


def sample(name):
    return (SAMPLES / name).read_bytes()


def sections_of(name, content):
    [page] = read_pages(notes_with({name: content})).values()
    return sections(page)


def changed_pdf(change):
    pdf = pypdf.PdfWriter(clone_from=SAMPLES / "rules.pdf")
    change(pdf)
    pdf.write("changed.pdf")
    return Path("changed.pdf").read_bytes()


def word_file(body):
    main = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    math = "http://schemas.openxmlformats.org/officeDocument/2006/math"
    xml = f'<document xmlns="{main}" xmlns:m="{math}"><body>{body}</body></document>'
    with zipfile.ZipFile("made.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", xml)
    return Path("made.docx").read_bytes()


LONG = "Can I have my money back" + ", please" * 10 + "?"
PAGES = {
    "before the first heading": ("Hi.\n# A\nx", {"": "Hi.", "A": "x"}),
    "nested": (
        "# A\n### B\nx\n## C\ny\n# D\nz",
        {"A > B": "x", "A > C": "y", "D": "z"},
    ),
    "repeated": ("# A\nx\n# B\ny\n# A\nz", {"A": "x z", "B": "y"}),
    "nothing under it": (
        "# A\n## Wifi\n## B\nx\n# End",
        {"A": "Wifi", "A > B": "x", "": "End"},
    ),
    "no words in it": ("# A\nx\n##\ny", {"A": "x ## y"}),
    "a no-break space": ("#\u00a0A\nx", {"A": "x"}),
    "underlined": ("A\n===\nx", {"A": "x"}),
    "a rule under a paragraph": ("# A\nx\ny\n---\nz", {"A": "x y --- z"}),
    "a rule under a long line": (f"# A\n{LONG}\n---", {"A": f"{LONG} ---"}),
    "long": (f"# A\nx\n# {LONG}\nYes.", {"A": "x", LONG[:80]: f"# {LONG} Yes."}),
    "code": ("# A\n```sh\n# x\n```", {"A": "```sh # x ```"}),
    "quoted": ("# A\n> # x\n\ny", {"A": "> # x y"}),
    "numbers of a list": ("1990. Founded", {"": "1990. Founded"}),
    "a link's address": ("[a]: https://a.example", {"": "[a]: https://a.example"}),
    "a table": ("| a | b |\n|-|-|\n| 1 | 2 |", {"": "| a | b | |-|-| | 1 | 2 |"}),
    "front matter": (
        "---\nby: Ana\nin: May\n---\nx",
        {"": "--- by: Ana in: May --- x"},
    ),
    "other line endings": ("# A\rx\r\n# B\r\ny\fz", {"A": "x", "B": "y z"}),
    "a picture": ("![Map](data:image/png;base64,AAAA)", {"": "![Map]()"}),
}


@pytest.mark.parametrize(("page", "expected"), PAGES.values(), ids=PAGES)
def test_sections_keep_all_the_text(page, expected):
    assert sections(page) == expected


@pytest.mark.parametrize(
    "text",
    ["word " * 5000, "学费每月支付。" * 900, "शुल्क देय " * 900],
    ids=["English", "Chinese", "Hindi"],
)
def test_a_long_paragraph_is_cut_and_kept_whole(text, lesson):
    passages = lesson["read_folder"](notes_with({"a.md": f"# A\n{text}"}))
    pieces = [passage["text"].removeprefix("A: ") for passage in passages]
    assert max(map(len, pieces)) <= 600
    assert "".join(pieces).replace(" ", "") == text.replace(" ", "")


def test_plain_text_has_no_headings():
    found = sections_of("a.txt", "\ufeff# of seats: 12\r\nTotal\r\n---\r\n")
    assert found == {"": "# of seats: 12 Total ---"}


def test_a_word_file_keeps_its_headings_tables_comments_and_margins():
    found = sections_of("rules.docx", sample("rules.docx"))
    assert found[""].startswith("Before any heading: the office is on the first floor.")
    assert found[""].endswith("Wifi is Guest5")
    assert (
        "monthly. The hall has 10<sup>2</sup> seats, 2*3 a_b <tag> &" in found["Fees"]
    )
    assert "~~Old price 5~~" in found["Fees"]
    assert "| Adult | 40 € |" in found["Fees"]
    assert "nested sibling discount" in found["Fees"]
    assert "Under an empty heading." in found["Fees"]
    assert found["Steps"] == "1. Sign the form 2. Pay the deposit # of boards: 12 ```"
    assert "Взнос платят ежемесячно." in found["Языки"]
    assert "Treasurer says check this" in found["Notes and comments"]
    margins = "Registered charity 4711 Chess club Phone 555 0100"
    assert found["Headers, footers and diagrams"] == margins


def test_a_word_file_keeps_its_footnotes_links_and_text_boxes():
    found = sections_of("a.docx", sample("footnote.docx"))
    assert "[a link](https://example.org/pay) In a text box" in found["Notes"]
    assert found["Last"] == "End."
    assert "A footnote word" in found["Notes and comments"]


def test_a_word_file_is_read_as_its_changes_left_it():
    old = "<del><r><delText>30</delText></r></del>"
    new = "<ins><r><t>re</t><softHyphen/><t>fund</t></r></ins>"
    assert sections_of("a.docx", word_file(f"<p>{old}{new}</p>")) == {"": "refund"}


def test_an_equation_is_said_to_be_left_out(capsys):
    sections_of("a.docx", word_file("<p><r><t>Area</t></r><m:oMath/></p>"))
    assert "Read only part of a.docx: Its charts and equ" in capsys.readouterr().out


def test_a_pdf_is_read_by_page_and_names_the_pages_with_no_text(capsys):
    found = sections_of("a.pdf", sample("part-scanned.pdf"))
    assert found == {"Page 1": "Typed page", "Page 3": "Third"}
    said = capsys.readouterr().out
    assert "Read only part of a.pdf: These pages gave no text: 2." in said


def test_a_pdf_that_opens_with_no_password_is_read():
    protected = changed_pdf(lambda pdf: pdf.encrypt("", "owner", algorithm="AES-128"))
    assert "Adult 40 €" in sections_of("a.pdf", protected)["Page 1"]


def add_form(pdf, *, damaged):
    field = DictionaryObject({NameObject("/FT"): NameObject("/Tx")})
    field[NameObject("/T")] = TextStringObject("Club")
    field[NameObject("/V")] = TextStringObject("Chess")
    fields = ArrayObject([field if damaged else pdf._add_object(field)])
    form = DictionaryObject({NameObject("/Fields"): fields})
    pdf.root_object[NameObject("/AcroForm")] = form


def test_the_answers_in_a_pdf_form_are_read():
    filled = changed_pdf(lambda pdf: add_form(pdf, damaged=False))
    assert sections_of("a.pdf", filled)["Form"] == "Club: Chess"


def test_a_damaged_page_or_form_does_not_cost_the_rest(capsys):
    def damage(pdf):
        add_form(pdf, damaged=True)
        content = StreamObject()
        content.set_data(b"BT (never closed")
        page = pdf.add_blank_page()
        page[NameObject("/Resources")] = pdf.pages[0]["/Resources"]
        page[NameObject("/Contents")] = pdf._add_object(content)

    assert list(sections_of("a.pdf", changed_pdf(damage))) == ["Page 1"]
    said = capsys.readouterr().out
    assert "These pages gave no text: 2." in said
    assert "The answers in its form could not be read." in said


def test_printed_shapes_become_letters_and_numbers_stay():
    assert formats.as_typed("o\ufb03ce 1½ m² \ud83d") == "office 1½ m² ?"


LEFT_OUT = {
    "scan.pdf": (sample("scanned.pdf"), "If it is a scan"),
    "locked.pdf": (sample("locked.pdf"), "locked with a password"),
    "cut.pdf": (sample("rules.pdf")[:500], "damaged"),
    "locked.docx": (b"\xd0\xcf\x11\xe0" + bytes(600), "locked with a password"),
    "fees.xlsx": ("x", "Only .md, .txt, .pdf and .docx"),
    "old.doc": ("x", "Only .md, .txt, .pdf and .docx"),
    "windows.txt": ("café".encode("cp1252"), "not UTF-8"),
    "wide.txt": ("cafe".encode("utf-16"), "not UTF-8"),
    "unmarked.md": ("cafe".encode("utf-16-le"), "not UTF-8"),
    "empty.md": (" \n", "no text"),
    "large.txt": (b"x" * 5_000_001, "more than 5 MB"),
    "~$rules.docx": ("x", "lock file"),
    ".draft.md": ("x", "hidden"),
}


@pytest.mark.parametrize("name", LEFT_OUT)
def test_a_file_that_is_left_out_is_named_with_the_cause(name, capsys):
    content, cause = LEFT_OUT[name]
    assert read_pages(notes_with({name: content, "z.md": "x"})) == {"z": "x"}

    summary, note = capsys.readouterr().out.splitlines()
    assert summary == "Read 1 of 2 files: z.md"
    assert note.startswith(f"Left out {name}: ") and cause in note


def test_a_small_word_file_that_unpacks_too_large_is_left_out(capsys):
    read_pages(notes_with({"a.docx": word_file("<p/>" * 5_000_001), "z.md": "x"}))
    assert "Left out a.docx: It holds more than 20 MB" in capsys.readouterr().out


def test_a_missing_package_is_named(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "pypdf", None)
    read_pages(notes_with({"a.pdf": sample("rules.pdf"), "z.md": "x"}))
    assert "Left out a.pdf: It needs the package pypdf." in capsys.readouterr().out


@pytest.mark.parametrize(
    ("method", "name"), [("read_text", "a.md"), ("iterdir", "sub")]
)
def test_what_may_not_be_opened_is_named(method, name, monkeypatch, capsys):
    notes = notes_with({"a.md": "x", "sub/b.md": "x"})
    allowed = getattr(Path, method)

    def guarded(path, *arguments):
        if path.name == name:
            raise PermissionError
        return allowed(path, *arguments)

    monkeypatch.setattr(Path, method, guarded)
    assert len(read_pages(notes)) == 1
    assert f"Left out {name}: You may not open it" in capsys.readouterr().out


@pytest.mark.skipif(sys.platform == "win32", reason="A link needs special rights.")
def test_hidden_and_linked_folders_are_named_and_not_entered(capsys):
    notes = notes_with({"a/b/C.MD": "x", ".git/one.md": "x", ".git/two.md": "x"})
    Path(notes, "loop").symlink_to(".")
    Path(notes, "gone.md").symlink_to("nowhere")

    assert list(read_pages(notes)) == ["a/b/C"]
    assert capsys.readouterr().out.splitlines() == [
        "Read 1 of 4 files: a/b/C.MD",
        "Left out .git: It is hidden.",
        "Left out gone.md: It is a broken link, or not an ordinary file.",
        "Left out loop: It is a link to another folder.",
    ]


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("nowhere", "There is no folder"),
        ("notes/sheets/a.xlsx", "is a file"),
        ("notes/sheets", "Found no text"),
        ("notes", "more than 2 files"),
    ],
)
def test_a_wrong_folder_is_refused(path, message, monkeypatch):
    monkeypatch.setattr(folder, "MOST_FILES", 2)
    notes_with({"sheets/a.xlsx": "x", "a.md": "x", "b.md": "x"})
    with pytest.raises(ValueError, match=message):
        read_pages(path)


def test_no_two_passages_share_an_id_and_each_can_be_cited(lesson):
    names = ["a b.md", "a-b.md", "a-b-2.md", "a-b.markdown", "a-b.txt", "a-b-txt.md"]
    names += ["sub/a-b.md", "🙂.md", "🙃.md", "कि.md", "की.md", "c#1.md"]
    passages = lesson["read_folder"](notes_with(dict.fromkeys(names, "x")))

    ids = [passage["id"] for passage in passages]
    assert len(set(ids)) == len(names)
    assert lesson["CITATION"].findall(" ".join(ids)) == ids


def test_the_lesson_finds_words_in_each_kind_of_file(lesson):
    files = {
        "a.TXT": "Взнос",
        "b.DOCX": sample("rules.docx"),
        "c.pdf": sample("rules.pdf"),
    }
    index = lesson["build_index"](lesson["read_folder"](notes_with(files)))
    found = {passage["id"] for passage in lesson["search"](index, "взнос")}
    assert found == {"a-TXT#1", "b-DOCX#4", "c-pdf#1"}


def test_the_handbook_needs_no_library_for_other_kinds():
    code = f"""
import sys
from coursekit.course.documents import read_pages
read_pages({str(NOTEBOOKS / "handbook")!r})
assert not {{"pypdf", "mammoth", "markdownify", "bs4"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
