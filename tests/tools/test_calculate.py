import json
import math
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coursekit.tools import ToolError, calculator, multiply

RIGHT = {
    "2^10": 1024,
    "2 * 3^2 + 1": 19,
    "2^3^2": 512,
    "-2^2": -4,
    "2^-1": 0.5,
    "0.1 + 0.2": 0.3,
    "1/3 * 3": 1,
    "2^200 + 1": 2**200 + 1,
    "10^30 / 10": 10**29,
    "1.5e3": 1500,
    "(-1)^(10^99 + 1)": -1,
    "6 × 7 ÷ 2 − 1": 20,
    "（１２＋３）＊２": 30,
    "2³": 8,
    "10⁻²": 0.01,
    "3 x 4 =": 12,
    "5!": 120,
    "√16 + √(9)": 7,
    "17 % 5": 2,
    "-7 // 2": -4,
    "sqrt(10^80)": 10**40,
    "sqrt(2)": 1.4142135623731,
    "sqrt(2)^2 - 2": 0,
    "floor(sqrt(2)^2)": 2,
    "27^(1/3)": 3,
    "sin(pi)": 0,
    "cos(60°)": 0.5,
    "tan(π/4)": 1,
    "degrees(asin(0.5))": 30,
    "ln(e^3)": 3,
    "log10(1000)": 3,
    "log(8, 2)": 3,
    "round(2.5)": 3,
    "round(2.675, 2)": 2.68,
    "round(-1250, -2)": -1300,
    "max(1, 200, pi)": 200,
    "comb(52, 5)": 2598960,
    "math.sqrt(9)": 3,
    "1.0001^10000": 2.71814592682522,
    "1+" * 400 + "1": 401,
    "10 % -3": -2,
    "10%3": 1,
    "-10 % 3": 2,
    "0.3 % 0.1": 0,
    "0.3 // 0.1": 3,
    "1/3": 1 / 3,
    "0^0": 1,
    "10^60 + sqrt(2) - 10^60": 1.4142135623731,
    "sqrt(10^20 + 1) - 10^10": 5e-11,
    "(-2)^3": -8,
    "floor(pi * 10^20)": 314159265358979323846,
    "sin(1)^2 + cos(1)^2": 1,
    "9 * 10^999 + 1": 9 * 10**999 + 1,
    "3^2095": 3**2095,
    "1e-300 / 3": 1e-300 / 3,
}
REFUSED = {
    "Write 1000": ["1,000 + 1", "max(1,000, 2)"],
    "percentage": [
        "50% + 10",
        "100 - 20% - 5",
        "15% of 80",
        "20%(50)",
        "5%",
        "50%-10",
        "50% -10",
    ],
    "ambiguous": ["log(100)"],
    "Cannot read": [
        "",
        "2(3)",
        "6/2(1+2)",
        "1 2",
        "1,5",
        "1½",
        "0x10",
        "2j",
        "5!!",
        "2²^3",
        "1 # 2",
        "1 < 2",
        "'a' * 9",
        "__import__('os')",
        "(1).real",
        "[1] * 9",
        "1_0",
        "(" * 300 + "1" + ")" * 300,
    ],
    "Unknown name": ["x + 1", "open(1)", "True", "inf"],
    "by zero": ["1/0", "5 % 0", "0^-1", "0^-0.5", "tan(pi/2)"],
    "real numbers": ["sqrt(-1)", "(-8)^0.5", "ln(0)", "factorial(-1)"],
    "needs a whole number": ["factorial(2.5)"],
    "number of arguments": ["sqrt(1, 2)", "max()"],
    "too large or too small": [
        "9^9^9^9",
        "2^2^2^2^2^2",
        "factorial(10^9)",
        "factorial(factorial(99))",
        "1e999999999",
        "10^999 * 10^999",
        "exp(10^900)",
        "0.5^10^9",
        "round(1, 10^9)",
        "round(1, -10^9)",
        "comb(10^900, 10^800)",
        "pow(9, 10^99)",
        "1e-400",
        "1e-900 * 1e-900",
        "exp(-9999)",
        "10^1000",
    ],
    "nested too deeply": ["-" * 999 + "1"],
    "too long": ["1+" * 500 + "1"],
}


@pytest.mark.parametrize("expression", RIGHT, ids=lambda text: text[:30])
def test_right(expression):
    assert repr(calculator(expression)) == repr(RIGHT[expression])


@pytest.mark.parametrize(
    "advice, expression",
    [(advice, text) for advice, texts in REFUSED.items() for text in texts],
    ids=lambda text: text[:30],
)
def test_refused(advice, expression):
    with pytest.raises(ToolError, match=advice):
        calculator(expression)


@given(st.integers(), st.integers(), st.integers(0, 9))
def test_whole_numbers_agree_with_python(a, b, c):
    assert calculator(f"{a} - {b} × ({a})^{c}") == a - b * a**c


@given(
    st.fractions(max_denominator=10**6),
    st.fractions(max_denominator=10**6).filter(bool),
)
def test_fractions_agree_with_python(a, b):
    for sign, right in [("/", a / b), ("%", a % b), ("//", a // b)]:
        expected = right if right % 1 == 0 else float(right)
        assert calculator(f"({a}) {sign} ({b})") == expected


@given(st.floats(-1e6, 1e6).map(lambda x: round(x, 6)))
def test_sine_agrees_with_python(x):
    assert calculator(f"sin({x})") == pytest.approx(math.sin(x), abs=1e-9)


@given(
    st.lists(st.sampled_from([*"0129.+-*/^%(),! e²√", "pi", "sqrt(", "round(", "ln("]))
)
def test_any_text_gives_a_json_number_or_a_refusal(pieces):
    with suppress(ToolError):
        result = calculator("".join(pieces))
        assert json.loads(json.dumps(result, allow_nan=False)) == result


def test_multiply_is_exact():
    assert multiply(123456789012345678, 987654321) == 123456789012345678 * 987654321
    assert multiply(0.1, -3) == -0.3
