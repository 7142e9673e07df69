"""Tests of reports.py that need no key.

Lesson 18 runs them. In a terminal: python -m pytest test_reports.py
"""

import os
from pathlib import Path

import pytest
from reports import make_report

from coursekit.testing import (
    asks_for,
    recorded_client,
    says,
    scripted_client,
    tool_call,
)

RECORDINGS = Path(__file__).with_name("my_assistant_recordings")


def test_code_refuses_a_report_after_a_failed_call():
    client, _ = scripted_client(
        asks_for(tool_call("call_1", "get_completed", student_id=99)),
        says("They have finished nothing."),
        says('{"student_name": "Student 99", "finished_courses": []}'),
    )

    with pytest.raises(RuntimeError, match="No record"):
        make_report(client, "scripted", "What has student 99 finished?")


def test_code_refuses_an_answer_that_never_fits():
    client, _ = scripted_client(
        asks_for(tool_call("call_1", "get_completed", student_id=7)),
        says("Noah has finished one course."),
        says("Sure! Here is the JSON."),
        says('{"student_name": "Noah"}'),
    )

    with pytest.raises(RuntimeError, match="invalid_output"):
        make_report(client, "scripted", "What has student 7 finished?")


def test_prompt_gets_the_right_report():
    may_record = os.environ.get("RECORD") == "1"
    client, model = recorded_client(RECORDINGS, record=may_record)

    report = make_report(client, model, "What has student 7 finished?")

    assert report.student_name == "Noah"
    assert report.finished_courses == ["Introduction to Git"]
