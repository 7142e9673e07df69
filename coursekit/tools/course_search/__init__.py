"""The search behind `search_courses`. Start with `ranking.py`, which lesson 04 teaches.

A search takes four steps:

1. `query.py` reads a model's arguments as a subject, levels and roles.
2. `matching.py` finds the courses on that subject.
3. `ranking.py` gives each a score, and puts the best first.
4. `notes.py` says where to start, and what fell short.

`index.py` holds the catalog and looks words up in it. `words.py` takes text apart,
with the lists in `words.toml`.
"""
