"""Read a search as a model words it ("Power BI", "teacher", "any") into the catalog's ids."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches

from coursekit.tools.catalog import Catalog
from coursekit.tools.errors import ToolError, check_length
from coursekit.tools.words import keywords, plain

NO_PREFERENCE = {"", "any", "all", "none", "null", "n/a", "unknown", "unspecified", "general"}
NO_PREFERENCE |= {"anyone", "anything", "not specified", "microsoft", "microsoft learn", "*"}
LEVELS = {
    "beginner": "beginner beginners basic basics novice new entry easy intro introductory",
    "intermediate": "intermediate medium mid moderate",
    "advanced": "advanced expert experienced senior hard",
}
ROLE_WORDS = {
    "developer": "programmer coder dev software",
    "student": "learner pupil undergraduate graduate",
    "educator": "teacher professor lecturer instructor tutor",
    "data scientist": "ml",
    "business leader": "ceo executive",
    "startup founder": "entrepreneur",
}
# Beside another word these add nothing: "Python programming" means Python.
VAGUE = keywords("programming development language tools technology platform services building")
TYPO = 0.85  # How alike two spellings must be for one to count as the other.


@dataclass
class Request:
    roles: set[str] = field(default_factory=set)
    product: str | None = None
    levels: set[str] = field(default_factory=set)
    words: frozenset[str] = frozenset()
    words_needed: int = 0
    max_minutes: int | None = None
    notes: list[str] = field(default_factory=list)  # How loose words were read.


def read_request(
    catalog: Catalog,
    role: str | None,
    product: str | None,
    level: str | None,
    topic: str | None,
    max_minutes: int | None,
) -> Request:
    if max_minutes and max_minutes < 0:
        raise ToolError("max_minutes must be a positive number. Leave it out for no limit.")
    request = Request(max_minutes=max_minutes)
    if level := given("level", level):
        read_level(request, level)
    if product := given("product", product):
        read_product(request, product, catalog)
    if topic := given("topic", topic):
        read_topic(request, topic, catalog)
    if role := given("role", role):
        read_role(request, role, catalog)
    settle_words(request, catalog)
    return request


def given(name: str, value: str | None) -> str:
    check_length(name, value or "")
    return (
        "" if plain(value or "").removesuffix(f" {name}") in NO_PREFERENCE else str(value).strip()
    )


def read_level(request: Request, text: str) -> None:
    request.levels = levels_in(text)
    if not request.levels:
        raise ToolError(f"Unknown level '{text}'. Use beginner, intermediate or advanced.")
    if plain(text) not in LEVELS:
        request.notes.append(f"Read level '{text}' as {' or '.join(sorted(request.levels))}.")


def levels_in(text: str) -> set[str]:
    said = set(plain(text).replace(",", " ").replace("/", " ").split())
    return {level for level, words in LEVELS.items() if said & set(words.split())}


def read_product(request: Request, text: str, catalog: Catalog) -> None:
    spellings = product_spellings(catalog)
    words = topic_words(text)
    if product := spellings.get(spelling(text)):
        request.product = product
    elif any(words <= course.label_words for course in catalog.courses):
        request.words |= words
        request.notes.append(f"Searched for '{text}' as a topic.")
    elif close := get_close_matches(spelling(text), spellings, n=1, cutoff=TYPO):
        request.product = spellings[close[0]]
        request.notes.append(f"Read product '{text}' as {catalog.products[request.product]}.")
    else:
        raise ToolError(f"No courses on '{text}'. {other_subjects(text, catalog)}")


def product_spellings(catalog: Catalog) -> dict[str, str]:
    """Each product under its name, its name after its parent's, and its id."""
    products = catalog.products.items()
    return {
        **{spelling(f"{catalog.parents.get(id, '')} {name}"): id for id, name in products},
        **{spelling(name): id for id, name in products},
        **{spelling(id): id for id in catalog.products},
    }


def spelling(text: str) -> str:
    return " ".join(sorted(keywords(text))) or plain(text)


def read_topic(request: Request, text: str, catalog: Catalog) -> None:
    """A topic that only names a product, as "Azure basics" does, means that product."""
    products = catalog.products
    named = (id for id, name in products.items() if plain(name) in plain(text))
    same = (id for id in named if spelling(products[id]) == spelling(text))
    request.product = request.product or next(same, None)
    request.words |= topic_words(text) - keywords(products.get(request.product or "", ""))


def topic_words(text: str) -> frozenset[str]:
    return keywords(text) - VAGUE or keywords(text)


def settle_words(request: Request, catalog: Catalog) -> None:
    """Ask for all the words, or for most of them if no course has all."""
    request.words_needed = len(request.words)
    found = [request.words & course.all_words for course in catalog.courses]
    most = max(map(len, found))
    # A word that no course has is never dropped: "Google Cloud" does not mean any cloud.
    if most < len(request.words) and frozenset().union(*found) == request.words:
        request.words_needed = most
        request.notes.append("No course covers the whole topic. These cover part of it.")


def read_role(request: Request, text: str, catalog: Catalog) -> None:
    request.roles = roles_in(text, catalog)
    names = [name for id, name in catalog.roles.items() if id in request.roles]
    if names:
        if plain(text) not in map(plain, [*names, *request.roles]):
            shown = names if len(names) <= 3 else [*names[:2], "similar"]
            request.notes.append(f"Read role '{text}' as {' or '.join(shown)}.")
    elif levels := levels_in(text):
        request.levels = request.levels or levels
        request.notes.append(f"'{text}' is a level, not a role.")
    else:
        advice = other_roles(text, catalog)
        if not (request.product or request.words):
            raise ToolError(f"Unknown role '{text}'. {advice}")
        request.notes.append(f"Ignored the unknown role '{text}'. {advice}")


def roles_in(text: str, catalog: Catalog) -> set[str]:
    """The roles that fit best: the same words, else more words, else fewer, else a typo."""
    roles = {id: keywords(name) for id, name in catalog.roles.items()}
    said = keywords(text)
    meant = said.union(*(keywords(role) for role, w in ROLE_WORDS.items() if said & keywords(w)))
    plainly = frozenset(word for word in meant if any(word in name for name in roles.values()))
    close = get_close_matches(plain(text), map(plain, roles), n=1, cutoff=TYPO)
    return (
        {id for id, name in roles.items() if said in (name, keywords(id))}
        or {id for id, name in roles.items() if name <= meant}
        or {id for id in roles if plain(id) in close}
        or {id for id, name in roles.items() if plainly and plainly <= name}
    )


def other_roles(text: str, catalog: Catalog) -> str:
    common = Counter(role for course in catalog.courses for role in course.module.roles)
    names = [catalog.roles.get(role, role) for role, _ in common.most_common(4)]
    return f"Try one of: {', '.join(nearest(text, catalog.roles.values()) or names)}."


def other_subjects(text: str, catalog: Catalog) -> str:
    """Products and title words that are spelled like the text, else the largest products."""
    modules = [course.module for course in catalog.courses]
    title_words = {word.strip(",:") for module in modules for word in module.title.split()}
    names = [*sorted(filter(keywords, title_words)), *catalog.products.values()]
    close = [name for part in (text, *text.split()[:5]) for name in nearest(part, names)[:1]]
    common = Counter(catalog.parents.get(p, p) for module in modules for p in module.products)
    largest = [catalog.products.get(product, product) for product, _ in common.most_common(4)]
    return f"The catalog does have: {', '.join(dict.fromkeys(close or largest))}."


def nearest(text: str, names: Iterable[str]) -> list[str]:
    by_plain = {plain(name): name for name in names}
    return [by_plain[name] for name in get_close_matches(plain(text), by_plain, cutoff=0.8)]
