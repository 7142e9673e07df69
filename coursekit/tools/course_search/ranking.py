"""Put the best course to start with first. This is lesson 04's `score`, grown up.

The score multiplies the answers to four questions. Is the course about the subject?
Is it about little else? Is it a first step? Does it suit this learner?

The numbers were chosen on labelled searches: after a change, run benchmarks/search.py.
"""

from coursekit.tools.course_search.index import Catalog, Course
from coursekit.tools.course_search.matching import Weights
from coursekit.tools.course_search.query import LEVELS, Query
from coursekit.tools.course_search.words import Title, every_form, fields_of, read_title

# What a title such as "Introduction to Git" is worth, by the learner's level.
INTRODUCTION = {"beginner": 1.5, "intermediate": 1.0, "advanced": 0.25}


class Ranking:
    """Scores the catalog's courses for one query."""

    def __init__(self, query: Query, catalog: Catalog) -> None:
        """Work out once what the query means for every course."""
        self.query = query
        self.catalog = catalog

        # A data scientist's field is machine learning, and Azure's is the cloud.
        of_roles = fields_of(query.roles.values())
        of_subject = fields_of([" ".join(query.subject)])
        self.field_words = every_form(of_roles or of_subject)
        self.wanted_words = every_form(query.subject + of_roles + of_subject)

        self.level_scores = {level: level_score(level, query) for level in LEVELS}
        self.introduction_score = INTRODUCTION[query.lowest_level()]

    def best(self, matches: Weights, count: int) -> list[Course]:
        """Give the best few matches. Ties go by uid, and no title comes twice."""
        courses = self.catalog.courses
        scores = {n: self.score(courses[n], matches[n]) for n in sorted(matches)}

        by_title: dict[str, Course] = {}
        for number in sorted(scores, key=scores.__getitem__, reverse=True):
            by_title.setdefault(read_title(courses[number].title).text, courses[number])
            if len(by_title) == count:
                break
        return list(by_title.values())

    def score(self, course: Course, about: float) -> float:
        """Give a course's score, from how surely it is `about` the subject."""
        title = read_title(course.title)
        score = about * self.focus(title) * self.first_step(course, title)
        score *= self.suits_learner(course)
        return score * (1 + (course.popularity or 0))

    def focus(self, title: Title) -> float:
        """Score a title lower for each word that was not asked for.

        "Introduction to GitHub" is about GitHub. "Code with GitHub Codespaces" is about
        one corner of it, and the name of that corner counts most.
        """
        other_words = set(title.words) - self.wanted_words
        if not other_words:
            return 4  # The title is the subject, and no more.

        other_names = other_words.intersection(title.names)
        score = 1 / (1 + len(other_words)) * 0.5 ** len(other_names)
        if self.wanted_words.isdisjoint(title.words):
            return score / 2  # Only its product or its path has the subject.

        if self.wanted_words.intersection(title.main_words):
            score *= 1.5
        if self.field_words.intersection(title.words):
            score *= 2
        return score

    def first_step(self, course: Course, title: Title) -> float:
        """Score a course higher if it is an introduction, or opens a learning path."""
        score = self.introduction_score if title.is_introduction else 1
        path = self.catalog.path_opened_by.get(course.uid)
        if path is None:
            return score
        if path.is_for_beginners():
            return score * 5
        return score * 1.5

    def suits_learner(self, course: Course) -> float:
        """Score the level and the role. Both are preferences, and hide no course."""
        score = 0.001  # For a course of no level that we know.
        for level in course.levels:
            score = max(score, self.level_scores.get(level, 0))

        # A course for this role alone fits better than one that lists twelve.
        shared_roles = self.query.roles.keys() & course.roles
        if shared_roles:
            score *= 1 + len(shared_roles) / len(course.roles)
        return score


def level_score(level: str, query: Query) -> float:
    """Score a level lower for each step from the one wanted."""
    wanted = query.levels or [query.lowest_level()]
    steps = min(abs(LEVELS.index(level) - LEVELS.index(other)) for other in wanted)
    if query.lowest_level() == "beginner":
        return 0.25**steps  # Many an introduction is labelled intermediate.
    return 0.02**steps
