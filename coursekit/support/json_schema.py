"""The `jsonschema` library, with the few keywords changed that it gets wrong for us."""

import re
from collections.abc import Iterator
from contextlib import suppress
from contextvars import ContextVar
from fractions import Fraction
from functools import cache
from itertools import islice
from typing import Any

import pydantic_core
from jsonschema import ValidationError, validators
from referencing import Registry

from coursekit.support.arguments import is_number_text
from coursekit.support.data import Json

SchemaError = ValidationError
Errors = Iterator[SchemaError]

DRAFTS = (
    validators.Draft202012Validator,
    validators.Draft7Validator,
    validators.Draft4Validator,
)
MAX_ERRORS_A_REFERENCE = 100

# For the check that is running: what each "$ref" found wrong with each value.
_followed: ContextVar[dict[tuple[int, int], list[SchemaError]]] = ContextVar("followed")


class Validator:
    """Checks values against one schema."""

    def __init__(self, schema: Json) -> None:
        draft = with_our_keywords(draft_of(schema))
        # On meeting "$schema" again, jsonschema would go back to its own keywords.
        schema = {key: value for key, value in schema.items() if key != "$schema"}
        # With an empty registry, no "$ref" is ever fetched.
        self.validator = draft(schema, registry=Registry())

    def errors_in(self, value: Json) -> list[SchemaError]:
        token = _followed.set({})
        try:
            return list(self.validator.iter_errors(value))
        finally:
            _followed.reset(token)


def draft_of(schema: Json) -> Any:
    """Give the version of JSON Schema that a schema names, or the newest that fits."""
    for draft in DRAFTS:
        if draft(draft.META_SCHEMA).is_valid(schema):
            return validators.validator_for(schema, default=draft)
    return validators.validator_for(schema, default=DRAFTS[0])


@cache
def with_our_keywords(draft: Any) -> Any:
    keywords = {
        "$ref": check_reference,
        "format": check_format,
        "multipleOf": check_multiple,
        "pattern": check_pattern,
        # Newer drafts renamed this, and would ignore it in silence.
        "dependencies": validators.Draft7Validator.VALIDATORS["dependencies"],
    }
    return validators.extend(draft, keywords)  # type: ignore[no-untyped-call]


def check_reference(validator: Any, reference: str, value: Any, schema: Json) -> Errors:
    """Follow a "$ref" once for each value.

    Each branch of a recursive "anyOf" would check all that is inside it again, so
    three branches that are ten levels deep would cost 3 ** 10 checks.
    """
    followed = _followed.get()
    key = (id(schema), id(value))
    if key not in followed:
        follow = DRAFTS[0].VALIDATORS["$ref"]
        errors = follow(validator, reference, value, schema)
        followed[key] = list(islice(errors, MAX_ERRORS_A_REFERENCE))

    for error in followed[key]:
        yield SchemaError.create_from(error)  # The caller adds to an error's path.


def check_format(_validator: Any, name: str, value: Any, _schema: Json) -> Errors:
    """Refuse a number as a date. Pydantic would read "10.30" as seconds since 1970."""
    if name in ("date", "date-time") and is_number_text(value):
        yield SchemaError("a number is not a date")


def check_multiple(_validator: Any, step: float, value: Any, _schema: Json) -> Errors:
    """Divide exactly. In floats, 0.07 is not a multiple of 0.01."""
    if type(value) not in (int, float):
        return

    if Fraction(str(value)) % Fraction(str(step)) != 0:
        yield SchemaError("not a multiple")


def check_pattern(_validator: Any, pattern: str, value: Any, _schema: Json) -> Errors:
    if isinstance(value, str) and not matches(pattern, value):
        yield SchemaError("no match")


def matches(pattern: str, text: str) -> bool:
    r"""Tell whether the text fits. A pattern that neither engine can read fits all.

    Pydantic's engine knows \p{L}, and Python's knows look-aheads.
    """
    with suppress(pydantic_core.SchemaError):
        schema = pydantic_core.core_schema.str_schema(pattern=pattern)
        return pydantic_core.SchemaValidator(schema).isinstance_python(text)

    with suppress(re.error):
        return re.search(pattern, text) is not None

    return True
