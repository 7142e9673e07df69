"""A calculator without `eval`.

Python parses the text into a tree, and we compute only the nodes that we know.
arithmetic.py has the operators and functions, and keeps the numbers within bounds.
"""

import ast
import re
from typing import TYPE_CHECKING

from coursekit.errors import ToolError, check_length

if TYPE_CHECKING:
    from coursekit.tools.arithmetic import Number

# Unicode's own way to simplify characters is no use here: it turns 2² into 22.
FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
SYMBOLS = str.maketrans({"×": "*", "÷": "/", "−": "-", "–": "-", "^": "**", "π": "pi"})
SUPERSCRIPTS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
DECIMAL = re.compile(r"[\d.]+(e(?P<exponent>[+-]?\d+))?")

UNREADABLE = (
    "Cannot read that. Use only numbers, + - * / ^ ( ) and functions, "
    "as in 2 * sqrt(9)."
)
ADVICE_BY_ERROR = {
    RecursionError: "The expression is nested too deeply. Split it into steps.",
    MemoryError: "The expression is nested too deeply. Split it into steps.",
    ZeroDivisionError: "Division by zero has no result.",
    OverflowError: (
        "A number is too large or too small. Whole numbers may have 1000 digits."
    ),
    TypeError: "A function has the wrong number of arguments, or needs a whole number.",
    ValueError: "That has no result among the real numbers.",
}


def calculator(expression: str) -> int | float:
    """Calculate an arithmetic expression.

    Args:
        expression: Such as "(12 + 7) * 3^2" or "sqrt(2)".
    """
    # It loads mpmath, which is large. A lesson with no sums need not wait for that.
    from coursekit.tools.arithmetic import to_python

    check_length("expression", expression, 1000)
    text = in_python_notation(expression)
    refuse_if_unclear(text)

    try:
        tree = ast.parse(text, mode="eval")
        return to_python(evaluate(tree.body, text))
    except ToolError:
        raise
    except Exception as error:
        raise ToolError(advice_for(error)) from None


def multiply(a: int | float, b: int | float) -> int | float:
    """Multiply two numbers.

    Args:
        a: The first number.
        b: The second number.
    """
    return calculator(f"({a}) * ({b})")


def evaluate(node: ast.expr, text: str) -> "Number":
    """Give the value of one node of the tree that was parsed from `text`."""
    from coursekit.tools.arithmetic import CONSTANTS, FUNCTIONS, OPERATORS, clean

    match node:
        case ast.Constant():
            # Read the digits as written. Python's float for 0.1 is a little off.
            return read_number(text[node.col_offset : node.end_col_offset])
        case ast.Name(name) if name in CONSTANTS:
            return clean(CONSTANTS[name])
        case ast.UnaryOp(sign, operand):
            operator = OPERATORS[type(sign)]
            return operator(evaluate(operand, text))
        case ast.BinOp(left, sign, right):
            operator = OPERATORS[type(sign)]
            return clean(operator(evaluate(left, text), evaluate(right, text)))
        case ast.Call(ast.Name(name), arguments, keywords=[]) if name in FUNCTIONS:
            values = [evaluate(argument, text) for argument in arguments]
            return clean(FUNCTIONS[name](*values))
        case ast.Name(name) | ast.Call(ast.Name(name)):
            known = [*CONSTANTS, *FUNCTIONS]
            if name not in known:
                names = ", ".join(known)
                raise ToolError(f"Unknown name '{name}'. Use numbers, {names}.")
    raise ToolError(UNREADABLE)


def read_number(digits: str) -> "Number":
    """Give the value of a number such as 12, 0.1 or 1.5e3."""
    from coursekit.tools.arithmetic import check_size, clean

    decimal = DECIMAL.fullmatch(digits)
    if not decimal:
        raise ToolError(UNREADABLE)

    check_size(int(decimal["exponent"] or 0), limit=1000)
    return clean(digits)


def in_python_notation(expression: str) -> str:
    """Rewrite what people write, such as 3 × 2², as Python would have it."""
    text = expression.translate(FULL_WIDTH).translate(SYMBOLS).lower()
    text = " ".join(text.split())

    text = text.replace(" x ", " * ")
    text = re.sub(r"\bmath\.", "", text)  # math.sqrt(9)
    text = re.sub(r" ?= ?\??$", "", text)  # 1 + 2 = ?
    text = re.sub(r"[⁻⁰¹²³⁴-⁹]++(?! ?\*\*)", as_power, text)  # 2², but not 2²^3
    text = re.sub(r"(?<![\w.])(\d+)!", r"factorial(\1)", text)  # 5!
    text = re.sub(r"(?<![\w.])([\d.]+)°", r"radians(\1)", text)  # 30°
    text = re.sub(r"√ ?([\d.]+)", r"sqrt(\1)", text)  # √16
    return re.sub(r"√ ?", "sqrt", text)  # √(9 + 7)


def as_power(superscript: re.Match[str]) -> str:
    """Give `**(-2)` for ⁻²."""
    return f"**({superscript[0].translate(SUPERSCRIPTS)})"


def refuse_if_unclear(text: str) -> None:
    """Raise `ToolError` for text that Python would read otherwise than a person."""
    if re.search(r"\d,\d{3}(?!\d)", text):
        raise ToolError(
            "Write 1000, not 1,000. Between two numbers, put a space after the comma."
        )
    # 10 % 3 and 10%3 are remainders. 50% + 10 and 15% of 80 are not.
    if re.search(r"%(?! ?-?[\w(])|\S%[ (-]", text):
        raise ToolError("Write a percentage as a decimal: 15% of 80 is 0.15 * 80.")
    if re.search(r"log\([^,]*$", text):
        raise ToolError("log(x) is ambiguous. Use ln(x), log10(x) or log(x, base).")
    if re.search(r"[^a-z0-9 .,+\-*/%()]", text):
        raise ToolError(UNREADABLE)


def advice_for(error: Exception) -> str:
    """Give words that tell a model what to change."""
    for kind, advice in ADVICE_BY_ERROR.items():
        if isinstance(error, kind):
            return advice
    return UNREADABLE
