"""Find the imports, functions and values that an answer needs from earlier cells.

The code is only read, and never run.
"""

import ast
import re
import warnings
from symtable import SymbolTable, symtable

MAGIC = re.compile(r"^[%!].*", re.MULTILINE)  # IPython's own lines, such as %time


def needed_by(answer: str, earlier: list[str], available: list[str]) -> list[str]:
    """Give the statements of `earlier` that `answer` needs and `available` lacks."""
    defined = set()
    for source in available:
        for statement in statements(source):
            defined |= names_defined(statement)

    wanted = set()
    for statement in statements(answer):
        wanted |= names_used(statement) - defined
        defined |= names_defined(statement)

    # Go backwards: the latest definition counts, and it may need earlier ones.
    needed: list[str] = []
    for source in reversed(earlier):
        for statement in reversed(statements(source)):
            if names_defined(statement) & wanted:
                needed.insert(0, statement)
                wanted -= names_defined(statement)
                wanted |= names_used(statement) - defined
    return needed


def statements(source: str) -> list[str]:
    """Give each statement at the margin. Code that is not valid Python has none."""
    source = MAGIC.sub("", source)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return []

    found = []
    for node in tree.body:
        decorators = getattr(node, "decorator_list", [])
        lines = [f"@{ast.unparse(decorator)}" for decorator in decorators]
        lines.append(ast.get_source_segment(source, node) or "")
        found.append("\n".join(lines))
    return found


def scope_of(statement: str) -> SymbolTable:
    try:
        with warnings.catch_warnings(action="ignore"):
            return symtable(statement, "<cell>", "exec")
    except SyntaxError:  # It parses, but Python would refuse it: a stray `nonlocal`.
        return scope_of("")


def names_defined(statement: str) -> set[str]:
    symbols = scope_of(statement).get_symbols()
    return {each.get_name() for each in symbols if each.is_local()}


def names_used(statement: str) -> set[str]:
    """Give the global names that a statement reads, inside its functions too."""
    names = set()
    scopes = [scope_of(statement)]
    while scopes:
        scope = scopes.pop()
        scopes += scope.get_children()
        for symbol in scope.get_symbols():
            if symbol.is_global() and symbol.is_referenced():
                names.add(symbol.get_name())
    return names
