"""The catalog's records, and an index that finds the courses that have a word."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Literal

from pydantic import BaseModel, Field, OnErrorOmit, StringConstraints

from coursekit.tools.course_search.words import EXAM_CODE, OTHER_NAMES, plain

Place = Literal["title", "path", "tags", "summary"]

# SQLite's full-text search, FTS5, with a column for each place that a word can be in.
CREATE_INDEX = """
CREATE VIRTUAL TABLE words USING fts5(
    title, path, tags, summary,
    content='', columnsize=0, tokenize="unicode61 tokenchars '#+'"
)"""
ADD_COURSE = "INSERT INTO words (rowid, title, path, tags, summary) VALUES (?,?,?,?,?)"

# This is a word to the index, so no phrase can run from one name into the next.
BETWEEN = " + "

Text = Annotated[str, StringConstraints(strip_whitespace=True)]


@dataclass(slots=True)  # Lighter than a BaseModel, and there are thousands.
class Course:
    """One course, which the catalog calls a module."""

    uid: str
    title: Text
    url: str
    levels: tuple[str, ...]
    roles: tuple[str, ...]
    products: tuple[str, ...]
    subjects: tuple[str, ...] | None = None
    summary: str | None = None
    duration_in_minutes: int | None = None
    popularity: float | None = None

    def link(self) -> str:
        """Give the course's address, without the API's tracking code."""
        return self.url.partition("?")[0]


class LearningPath(BaseModel):
    """Some courses, by uid, in the order in which to take them."""

    title: Text
    levels: list[str]
    modules: list[str] = Field(min_length=1)
    summary: str | None = None
    exams: list[str] = []  # The sample has these in place of a summary.

    def is_for_beginners(self) -> bool:
        """Tell whether the whole path is for beginners."""
        return self.levels == ["beginner"]

    def keywords(self) -> str:
        """Give the path's title, and the codes of the exams that it prepares for."""
        codes = self.exams + EXAM_CODE.findall(self.summary or "")
        return " ".join([self.title, *codes])


class Tag(BaseModel):
    """A role, a product or a subject, with those that are a part of it."""

    id: str
    name: str
    children: list["Tag"] | None = None


class Listing(BaseModel):
    """The API's reply. An entry of an odd shape is left out, and spoils nothing."""

    modules: list[OnErrorOmit[Course]] = Field(min_length=1)
    learningPaths: list[OnErrorOmit[LearningPath]] | None = None
    roles: list[Tag] = Field(min_length=1)
    products: list[Tag] = Field(min_length=1)
    subjects: list[Tag] = []


class Catalog:
    """The courses and their paths. A course's number is its place in `courses`."""

    def __init__(self, listing: Listing) -> None:
        """Index a reply of the API."""
        # In this order, a tie goes the same way however the API lists them.
        self.courses = sorted(listing.modules, key=lambda course: course.uid)
        self.roles = names_by_id(listing.roles)
        self.products = names_by_id(listing.products)

        paths = listing.learningPaths or []
        self.path_opened_by = first_steps(paths)
        self.path_words: dict[str, str] = defaultdict(str)
        for path in paths:
            keywords = path.keywords()
            for uid in path.modules:
                self.path_words[uid] += f"{keywords}{BETWEEN}"

        self.by_only_product: dict[str, list[int]] = defaultdict(list)
        for number, course in enumerate(self.courses):
            if len(course.products) == 1:
                name = self.products.get(course.products[0], course.products[0])
                self.by_only_product[short_name(name)].append(number)

        self.tag_words = names_by_id(listing.products + listing.subjects)
        for product in listing.products:  # A course on Azure Backup is one on Azure.
            for child in product.children or []:
                self.tag_words[child.id] = f"{child.name}{BETWEEN}{product.name}"

        # Tools may run on several threads, which must not share a cached statement.
        self.index = sqlite3.connect(
            ":memory:", check_same_thread=False, cached_statements=0
        )
        self.index.execute(CREATE_INDEX)
        self.index.executemany(ADD_COURSE, map(self.row, range(len(self.courses))))
        self.index.commit()

    def row(self, number: int) -> tuple[int, str, str, str, str | None]:
        """Give a course's number, and its text for each column of the index."""
        course = self.courses[number]
        paths = self.path_words.get(course.uid, "")
        tag_ids = course.products + (course.subjects or ())
        tags = [self.tag_words.get(tag_id, tag_id) for tag_id in tag_ids]
        return number, course.title, paths, BETWEEN.join(tags), course.summary

    def find(self, phrases: Iterable[str], place: Place) -> set[int]:
        """Give the numbers of the courses that have any of the phrases in a place."""
        search = f"{place}: ({any_of(phrases)})"
        rows = self.index.execute("SELECT rowid FROM words(?)", [search])
        return {number for (number,) in rows}

    def has(self, phrases: Iterable[str]) -> bool:
        """Tell whether any course has any of these phrases, in any place."""
        rows = self.index.execute("SELECT 1 FROM words(?) LIMIT 1", [any_of(phrases)])
        return bool(rows.fetchall())

    def on_one_product(self, phrases: Iterable[str]) -> list[int]:
        """Give the courses, by number, whose only product has one of these names."""
        return [n for phrase in phrases for n in self.by_only_product.get(phrase, [])]

    def is_name(self, word: str) -> bool:
        """Tell whether a keyword is the name of a known subject, product or role."""
        return word in [*OTHER_NAMES, *self.products.values(), *self.roles.values()]


def any_of(phrases: Iterable[str]) -> str:
    """Write a search for FTS5. The phrases come from `plain`, so none has a quote."""
    return " OR ".join(f'"{phrase}"' for phrase in phrases)


def first_steps(paths: list[LearningPath]) -> dict[str, LearningPath]:
    """Map a course's uid to the path that it opens: a beginners' path, if several."""
    best_last = sorted(paths, key=lambda path: (path.is_for_beginners(), path.title))
    return {path.modules[0]: path for path in best_last}


@cache
def short_name(product: str) -> str:
    """Give a product's name as a keyword has it: "Microsoft Teams" is "teams"."""
    return re.sub(r"^microsoft (?=\D)", "", plain(product))


def names_by_id(tags: list[Tag]) -> dict[str, str]:
    """Give the name of each tag, and of each of its children."""
    names = {}
    for tag in tags:
        names[tag.id] = tag.name
        names.update(names_by_id(tag.children or []))
    return names
