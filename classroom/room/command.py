"""`coursekit room`: read the options, say where the room is, and serve it."""

import re
import sqlite3
import sys
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

import click
import segno

from classroom.room import network
from classroom.room.amounts import tokens
from classroom.room.app import make_app, relay_for
from classroom.room.relay import Budget
from classroom.room.room import BUDGET_FILE, Room, open_room
from classroom.room.site_files import NotASite, Site
from classroom.usb import COURSE
from coursekit import advice
from coursekit.errors import CoursekitError
from coursekit.folder.originals import PROJECT


def public_address(typed: str) -> str:
    """Read the room's address as learners reach it. It is given with no final slash."""
    address = typed.strip().rstrip("/")
    parts = urlsplit(address)
    # Reading the port raises a ValueError, unless it is a number.
    is_web = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    if not is_web or re.search(r"[\s?#@]", address):
        raise ValueError("Give a whole address, such as https://example.org/class.")
    return parts.geturl()


@click.command()
@click.argument("site", type=Path, required=False)
@click.option(
    "--budget",
    "for_class",
    type=tokens,
    help="Tokens for the whole class, such as 2M. With none, nothing is spent.",
)
@click.option("--each", "for_each", type=tokens, help="Tokens for each, such as 100k.")
@click.option("--port", type=click.IntRange(0, 65535), default=8400, show_default=True)
@click.option(
    "--dir",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    default=PROJECT / "my-room",
    help="Where the class is kept. A new folder is a new class. [default: my-room]",
)
@click.option(
    "--address",
    type=public_address,
    metavar="URL",
    help="The address that learners use, behind a proxy or a tunnel.",
)
@click.option(
    "--host",
    help="Where to listen. [default: 0.0.0.0, or 127.0.0.1 with an https --address]",
)
def main(
    site: Path | None,
    for_class: int | None,
    for_each: int | None,
    port: int,
    folder: Path,
    address: str | None,
    host: str | None,
) -> None:
    """Serve the built SITE to a class, with a live board and perhaps a live model."""
    if host is None:
        is_proxied = address is not None and address.startswith("https:")
        host = network.THIS_COMPUTER if is_proxied else network.EVERY_ADDRESS

    try:
        built = built_site(site)
        folder = folder.expanduser().resolve()
        require_private(folder, built)

        with (
            open_room(folder) as room,
            network.listen(host, port) as listener,
            closing(open_budget(room)) as budget,
        ):
            apply_budget(room, budget, for_class, for_each)
            relay = relay_for(room, budget)
            built.compress_all()

            port = listener.getsockname()[1]
            link = announce(room, host, port, address)
            click.echo(relay.describe())
            click.echo(describe_budget(budget))
            with suppress(KeyboardInterrupt):
                click.echo(describe_class(room))
                network.serve(make_app(room, built, relay, budget, link), listener)
    except (CoursekitError, OSError) as error:
        raise click.ClickException(str(error)) from None
    click.echo("\nThe room has stopped. The same command goes on with this class.")


def built_site(folder: Path | None) -> Site:
    """Give the site, or say how to build one."""
    fault = "Name the folder of a built site."
    if folder is not None:
        try:
            return Site(folder.expanduser())
        except NotASite as error:
            fault = str(error)

    python = quoted(sys.executable)
    classroom = PROJECT / "classroom"
    place = quoted(folder or PROJECT.parent / "site")
    raise CoursekitError(
        f"{fault} To build one, with Node.js 20 or newer installed:\n\n"
        f"  {python} -m pip install -r {quoted(classroom / 'site-requirements.txt')}\n"
        f"  {python} {quoted(classroom / 'website.py')} {place}\n"
        f"  {advice.command(f'room {place}')}"
    )


def require_private(folder: Path, site: Site) -> None:
    """Refuse a folder that the site serves, or that a build would put in the site."""
    for public in (site.folder, *(PROJECT / name for name in COURSE)):
        if folder.is_relative_to(public):
            raise CoursekitError(
                f"{folder} is inside {public}, which learners get. It would hold the "
                "room's names and secrets, so give --dir another folder."
            )


def quoted(path: Path | str) -> str:
    return f'"{path}"' if " " in str(path) else str(path)


def open_budget(room: Room) -> Budget:
    file = room.folder / BUDGET_FILE
    if not file.exists():  # It knows nothing of earlier options, so all are new.
        room.change(given_for_class=None, given_for_each=None)

    try:
        return Budget(file)
    except sqlite3.Error as error:
        raise CoursekitError(
            f"{file} cannot be used: {error}. If it is damaged, delete it. The room "
            "then forgets its budgets and what was used, so give only what is left."
        ) from None


def apply_budget(
    room: Room, budget: Budget, for_class: int | None, for_each: int | None
) -> None:
    """Set the limits whose options are new.

    So a restart with the same command keeps what the teacher has set on the board.
    """
    limits = budget.limits()
    class_limit = limits.for_class
    each_limit = limits.for_each
    given = {}
    if for_class is not None and for_class != room.settings.given_for_class:
        class_limit = for_class
        given["given_for_class"] = for_class
    if for_each is not None and for_each != room.settings.given_for_each:
        each_limit = for_each
        given["given_for_each"] = for_each

    lacks_each = for_class and for_each is None and not each_limit
    lacks_class = for_each and for_class is None and not class_limit
    if lacks_each or lacks_class:
        raise CoursekitError(
            "Give a budget for the class and one for each learner, "
            "such as --budget 2M --each 100k."
        )

    budget.set_limits(for_class=class_limit, for_each=each_limit)
    room.change(**given)

    if for_class not in (None, class_limit) or for_each not in (None, each_limit):
        click.echo("The budget stays as you set it on the board.\n")


def announce(room: Room, host: str, port: int, address: str | None) -> str:
    """Print how to join, and the board's link. Gives the join link."""
    if host == network.EVERY_ADDRESS:
        hosts = network.local_addresses() or [network.THIS_COMPUTER]
        # The secret then stays off the network, and out of the lessons' origin.
        own_host = network.THIS_COMPUTER
    else:
        hosts = [host]
        own_host = host

    own_addresses = [f"http://{each}:{port}" for each in hosts]
    base = address or own_addresses[0]
    link = f"{base}/join/{room.settings.code}"
    with suppress(UnicodeEncodeError):  # The board shows it, if this terminal cannot.
        segno.make_qr(link).terminal(compact=True, border=2)
    click.echo(f"\nLearners join at: {link}")

    if base not in own_addresses:
        click.echo(f"That address must lead to {own_addresses[0]}.")
    elif hosts[0] in (network.THIS_COMPUTER, "localhost"):
        click.echo("Only this computer can open it: the room is on no network.")
    elif hosts[1:] and not address:
        click.echo(
            f"This computer is also {', '.join(hosts[1:])}. If the link does not open, "
            f"try --address {own_addresses[1]}"
        )
    note_a_move(room, base)

    is_proxied = base.startswith("https:")
    board = base if is_proxied else f"http://{own_host}:{port}"
    click.echo(f"\nYour board: {board}/board/#{room.settings.board_secret}")
    click.echo("That link is private, so keep this terminal off the projector.\n")
    return link


def note_a_move(room: Room, base: str) -> None:
    """Say so if the room is not where its class began, as work would seem lost."""
    first = room.settings.first_address
    if first is None or not room.learners():
        room.change(first_address=base)
    elif first != base:
        click.echo(
            f"\nThis class began at {first}. A browser keeps work by address, so at "
            "the new one, learners join again and find fresh lessons. To avoid that, "
            "go back to that network, --port or --address."
        )


def describe_budget(budget: Budget) -> str:
    limits = budget.limits()
    used = sum(budget.used().values())
    return (
        f"The budget is {limits.for_class:,} tokens, and {limits.for_each:,} for each "
        f"learner. The class has used {used:,}."
    )


def describe_class(room: Room) -> str:
    door = "open" if room.settings.is_open else "closed: open it on the board"
    return (
        f"Learners so far: {len(room.learners())}. The door is {door}.\n"
        f"The class is kept in {room.folder}. For a new class, add --dir NEW-FOLDER.\n"
        "Ctrl-C stops the room."
    )
