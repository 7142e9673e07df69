"""The parts of the web site. `classroom/website.py` puts them together."""
