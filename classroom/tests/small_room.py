"""A room's app with no server, and people who use it through Flask's test client."""

from datetime import UTC, datetime, timedelta
from itertools import count

from classroom.room.app import make_app, relay_for
from classroom.room.relay import Budget
from classroom.room.room import Room
from classroom.room.site_files import Site
from classroom.tests.real_room import event, small_site

SECONDS = count()  # Two events in one tick of the clock would count as one.


class SmallRoom:
    """Made again on the same folder, it is the room after a restart."""

    def __init__(self, folder):
        self.site = folder / "site"
        self.folder = folder / "room"
        if not self.site.exists():
            small_site(self.site)
            self.folder.mkdir()

        self.room = Room(self.folder)
        self.budget = Budget(self.folder / "budget.sqlite")
        self.link = f"/join/{self.room.settings.code}"
        relay = relay_for(self.room, self.budget)
        self.app = make_app(self.room, Site(self.site), relay, self.budget, self.link)

        self.anyone = self.app.test_client()
        self.teacher = self.app.test_client()
        secret = self.room.settings.board_secret
        self.entered = self.teacher.post("/board/enter", json={"secret": secret})

    def join(self, name):
        """Give a client that carries a new learner's token."""
        reply = self.anyone.post(self.link, json={"name": name})
        assert reply.status_code == 201, reply.json
        learner = self.app.test_client()
        learner.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {reply.json['token']}"
        return learner

    def state(self):
        return self.teacher.get("/board/state").json

    def cells(self):
        return {row["name"]: row["cells"] for row in self.state()["rows"]}


def events(*texts):
    """Give an event for each text such as "00.1 failed"."""
    start = datetime(2027, 1, 1, tzinfo=UTC)
    times = ((start + timedelta(seconds=each)).isoformat() for each in SECONDS)
    return [event(*text.split(), next(times)) for text in texts]


def tell(learner, *texts):
    return learner.post("/api/events", json={"events": events(*texts)})


def refusal(reply):
    return reply.status_code, reply.json["error"]["code"]
