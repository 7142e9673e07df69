"""What real SQLite databases need, beyond the ideas in lesson 17's cells.

Running a model's SQL  FUNCTIONS, open_guarded
Making a copy          open_read_only, temporary_file, tables_in

Nothing here is about the school, so copy it to your own project as it is.
"""

import atexit
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

# SQLite cannot stop in the middle of a function, and one call of printf can take many
# seconds. So add a function only if no argument can make it slow. In a notebook,
# restart the kernel after a change.
FUNCTIONS = """
    count sum total avg min max abs round coalesce ifnull nullif iif
    length lower upper substr substring instr replace like group_concat
    date time datetime strftime julianday current_date current_timestamp
    row_number rank dense_rank lag lead
""".split()  # noqa: SIM905


def open_read_only(path):
    """Give a connection that cannot change this file, for use in `with`."""
    uri = Path(path).expanduser().resolve().as_uri() + "?mode=ro"
    return closing(sqlite3.connect(uri, uri=True))


@contextmanager
def open_guarded(path, authorizer):
    """Give a read-only connection with limits and an authorizer, for use in `with`.

    An error of SQLite's inside the `with` becomes a ValueError, worded for the model.
    """
    denied = set()

    def authorize(action, *details):
        verdict = authorizer(action, *details)
        if verdict == sqlite3.SQLITE_DENY:
            denied.add(action)
        return verdict

    with open_read_only(path) as database:
        set_limits(database)
        database.set_authorizer(authorize)
        try:
            yield database
        except (sqlite3.Error, MemoryError) as error:
            raise ValueError(explain(error, denied)) from None


def set_limits(database):
    """Keep a connection to its one file, and limit its memory and its sizes."""
    database.execute("SELECT 1 FROM sqlite_master")  # Load the tables before any limit.

    # mode=ro protects only one file. ATTACH could still open another, and VACUUM INTO
    # could write a copy. This stops both, even if the authorizer has a mistake.
    database.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)

    # All SQLite connections in your program share these bytes of memory. SQLite
    # ignores the limit if it was built without memory statistics.
    database.execute("PRAGMA hard_heap_limit = 200000000")
    database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 10_000)  # bytes in a value or a row
    database.setlimit(sqlite3.SQLITE_LIMIT_SQL_LENGTH, 10_000)
    database.setlimit(sqlite3.SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 100)


def explain(error, denied):
    """Give words for an error. `denied` has the actions that the authorizer refused.

    Each says what to do next. After only "refused", a small model may report success.
    """
    if denied == {sqlite3.SQLITE_FUNCTION}:
        return f"Not done. Use only these functions: {', '.join(FUNCTIONS)}."
    if denied:
        return (
            "Permission denied. Tell the user that you can only read the listed "
            "tables, and that nothing was changed."
        )
    if isinstance(error, sqlite3.ProgrammingError):
        return "Not done. Send one statement, with its values written in it."
    if isinstance(error, sqlite3.DataError | MemoryError):
        return "Stopped, because the query or a value is too big."
    if getattr(error, "sqlite_errorname", "") == "SQLITE_INTERRUPT":
        return "Stopped, because it took too long. Write a simpler query."
    return f"The SQL has a mistake: {error}"


def temporary_file(name):
    """Give the path for a new file, which is deleted when Python ends."""
    folder = TemporaryDirectory()
    atexit.register(folder.cleanup)
    return Path(folder.name, name)


def tables_in(path):
    """Give the definitions of a database's tables, as text for a system message."""
    listing = "SELECT sql FROM sqlite_master WHERE type = 'table' ORDER BY name"
    with open_read_only(path) as database:
        return "\n".join(definition for (definition,) in database.execute(listing))
