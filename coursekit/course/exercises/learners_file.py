"""The names that `classroom/` imports from here. They are in `course/learners_file`."""

from coursekit.course.learners_file import FILE, starter_with

__all__ = ["FILE", "starter_with"]
