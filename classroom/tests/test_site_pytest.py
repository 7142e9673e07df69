"""Lesson 18 runs pytest in the browser, where a failed test is no error of a cell."""

from playwright.sync_api import expect

from classroom.tests.browser_edition import NOTEBOOK
from coursekit.folder.lessons import lesson_named

ALL_TESTS = 'run_tests("test_reports.py")'


def test_the_tests_pass_and_then_see_an_edit(lab):
    lab.run(lesson_named("18"))
    expect(lab.output(ALL_TESTS)).to_contain_text("'OK'")
    assert lab.output(ALL_TESTS).inner_text().count("PASSED") == 3

    lab.command("docmanager:open", path="my-lessons/reports.py")
    lab.page.locator(".jp-FileEditor .cm-content").click()
    lab.page.keyboard.press("Control+End")
    lab.page.keyboard.insert_text('\nSYSTEM = "Answer politely."')
    lab.page.wait_for_function(f"!{NOTEBOOK}.context.model.dirty")
    lab.command("application:close")

    lab.cell(ALL_TESTS).locator(".cm-content").press("Control+Enter")
    expect(lab.output(ALL_TESTS)).to_contain_text("TESTS_FAILED")
    expect(lab.output(ALL_TESTS)).to_contain_text("Answer politely.")


def test_pytest_and_opentelemetry_are_fetched_late(lab):
    lab.run(lesson_named("18"))
    for name in ("_pytest.main", "opentelemetry.sdk.trace"):
        assert "/later-" in lab.execute(f"import {name}; print({name}.__file__)")
