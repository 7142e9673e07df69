"""The teacher's room: the site, a board and a model, at one address.

Start at `command.py`, which opens the room's folder and serves `app.py`. That puts
together `learner_api.py`, `board.py`, `site_files.py` and the model in `relay/`.
`room.py` and `learner.py` keep what the room knows, and `overview.py` adds it up.
"""
