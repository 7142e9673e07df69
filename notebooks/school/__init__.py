"""Larkfield's database and API, for lesson 17. The school and its people are made up.

data.py       The tables and their rows
api.py        A Flask app that serves them
openapi.json  The app's OpenAPI description
"""
