"""The checks, hints and solutions, in one file for each lesson."""
