"""The part of lesson 00's form that joins a teacher's room, and leaves it."""

from collections.abc import Callable
from html import escape

import ipywidgets as ui

from coursekit import CoursekitError, notices
from coursekit.connection.room import joining
from coursekit.connection.room.links import Link, read_link
from coursekit.connection.saving import RUN_AGAIN
from coursekit.course.controls import button, on_enter

WHAT_IS_SENT = (
    "Your teacher sees your name. For each check, hint and solution, the room gets "
    "only the exercise's number, the outcome and the time, and never your code. "
    "Requests to the room's model pass through your teacher's computer."
)
ANOTHER_SITE = (
    "A browser does not let this page reach that room. The room has its own copy of "
    "the course, so open {link} and join there. Your work so far stays at this "
    "address, and <b>Download my work</b> gives you a copy."
)


class RoomForm(ui.VBox):  # type: ignore[misc]
    """Asks for a join link and a name, or else shows the room that was joined."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        self.on_change = on_change
        self.link = ui.Text(description="Join link")
        self.name = ui.Text(description="Your name")
        self.membership = ui.HTML()
        self.status = ui.HTML()
        self.join_button = button("Join", self.join, "8em")
        self.leave_button = button("Leave the room", self.leave, "12em")
        self.model_button = button("Use the room's model", self.use_model, "14em")
        super().__init__()

        for box in (self.link, self.name):
            on_enter(box, self.join)
            box.continuous_update = True

    def show(self) -> None:
        """Show the boxes for joining, or else the seat and the way to leave."""
        joined = joining.current_seat()
        if joined is None:
            self.membership.value = WHAT_IS_SENT
            parts = [self.link, self.name, self.membership, self.join_button]
        else:
            where = f"You are in the room at {joined.address} as {joined.name}."
            self.membership.value = f"<b>{escape(where)}</b> {WHAT_IS_SENT}"
            parts = [self.membership, self.leave_button]
            if joined.answerer != "room":
                parts.append(self.model_button)
        self.children = [*parts, self.status]

    def join(self) -> None:
        self.act(self.take_seat)

    def leave(self) -> None:
        self.act(lambda: f"{joining.leave()} {RUN_AGAIN}")

    def use_model(self) -> None:
        self.act(self.turn_to_the_room)

    def take_seat(self) -> str:
        link = read_link(self.link.value)
        if not joining.keeper().can_reach(link.address):
            return ANOTHER_SITE.format(link=as_html(link))

        self.status.value = "Joining…"
        joining.join(link, self.name.value)
        return f"You have joined. {RUN_AGAIN}"

    def turn_to_the_room(self) -> str:
        joining.choose_answerer("room")
        joining.glance()
        return RUN_AGAIN

    def act(self, action: Callable[[], str | None]) -> None:
        """Run an action, and show its line of HTML or its fault, after any notice."""
        with notices.collect() as news:
            try:
                report = action() or ""
            except (CoursekitError, OSError) as error:
                report = escape(str(error))
            self.show()
        self.status.value = " ".join([*map(escape, news), report]).strip()
        self.on_change()


def as_html(link: Link) -> str:
    address = escape(str(link))
    return f'<a href="{address}" target="_blank"><u>{address}</u></a>'
