"""What a lesson imports besides its subject.

- `display.py` draws messages and tables. Start there, at `show`.
- `widgets.py` has the chat and the finder, and `forms.py` has lesson 00's forms.
  `question_box.py` is the chat's text box, with its script and its style.
- `exercise.py` checks an answer, and `exercises/` has each lesson's checks.
  `numbering.py` gives each exercise its number.
- `scripted.py` gives replies that were written in advance, where no model is wanted.
- `terminal.py` is `coursekit chat`.
"""

from coursekit.course.display import show, table
