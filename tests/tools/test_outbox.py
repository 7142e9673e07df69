import email
import email.policy

import pytest

from coursekit.tools import OUTBOX, ToolError, get_completed, send_email


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_each_email_is_a_file_of_its_own_and_its_body_adds_no_header():
    body = "Bcc: x@example.com\n\nGrüße 你好"
    for _ in range(2):
        send_email(" o'brien+news@example.com ", body)
    first, _ = OUTBOX.glob("*.eml")
    message = email.message_from_bytes(first.read_bytes(), policy=email.policy.default)
    assert (message["To"], message["Bcc"]) == ("o'brien+news@example.com", None)
    assert message.get_content().splitlines() == body.splitlines()


@pytest.mark.parametrize(
    "joint", ["\n", "\r\n", "\r", "\u2028", "\x85", "\0", ", ", ";", " "]
)
@pytest.mark.parametrize("extra", ["Bcc: b@example.com", "b@example.com"])
def test_an_address_cannot_add_a_header_or_a_reader(joint, extra):
    with pytest.raises(ToolError, match="exactly one"):
        send_email(f"a@example.com{joint}{extra}", "Hi")
    assert not OUTBOX.exists()


def test_the_class_list():
    assert get_completed(7) == {"student": "Noah", "completed": ["Introduction to Git"]}
    assert get_completed(58)["completed"] == []


@pytest.mark.parametrize(
    "student", [999, 10**30, "0 OR 1 = 1", "7; DROP TABLE students"]
)
def test_anything_else_is_no_student(student):
    with pytest.raises(ToolError, match="no student"):
        get_completed(student)
