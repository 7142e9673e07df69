"""What the recorder and the site's build know of a lesson that someone has edited.

exercises.py   find a lesson's exercises, the course's and a teacher's own
uses.py        which of the files beside the lessons a lesson needs
stamps.py      note what was recorded, so that an unchanged lesson need not run again
review.py      refuse a lesson that is not fit to publish
"""
