"""The learner's side of a teacher's room. The room itself is in `classroom/room/`.

- `seat.py` says what a place in the room is, and what is sent from it.
- `joining.py` joins, leaves, and tells the room of each check. Start here.
- `links.py` reads a pasted join link, and `api.py` sends the requests.
- `on_disk.py` keeps the seat and its unsent events. In a browser, the page does that.
- `model.py` makes the room's model a provider.
"""
