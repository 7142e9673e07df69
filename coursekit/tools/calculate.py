"""A calculator without `eval`: Python parses the text, and we compute only the nodes we know."""

import ast
import re
from collections.abc import Callable
from decimal import Decimal, Overflow, Underflow, localcontext
from fractions import Fraction
from sys import float_info

from coursekit.tools import arithmetic
from coursekit.tools.arithmetic import CONSTANTS, FUNCTIONS, OUT_OF_RANGE, Number, bounded, settled
from coursekit.tools.errors import ToolError, check_length

OPERATORS: dict[type[ast.operator], Callable[[Number, Number], Number]] = {
    ast.Add: arithmetic.add,
    ast.Sub: lambda x, y: arithmetic.add(x, -y),
    ast.Mult: arithmetic.times,
    ast.Div: arithmetic.divide,
    ast.Pow: arithmetic.power,
    ast.FloorDiv: lambda x, y: Fraction(settled(x) // settled(y)),
    ast.Mod: lambda x, y: settled(x) % settled(y),
}
# Unicode's own folding is no use here: it turns 2² into 22.
FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
SYMBOLS = str.maketrans({"×": "*", "÷": "/", "−": "-", "–": "-", "^": "**", "π": "pi"})
SUPERSCRIPTS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
REWRITES: dict[str, str | Callable[[re.Match[str]], str]] = {
    r" x ": " * ",
    r"\bmath\.": "",
    r" ?= ?\??$": "",
    r"[⁻⁰¹²³⁴-⁹]++(?! ?\*\*)": lambda match: f"**({match[0].translate(SUPERSCRIPTS)})",
    r"(?<![\w.])(\d+)!": r"factorial(\1)",
    r"(?<![\w.])([\d.]+)°": r"radians(\1)",
    r"√ ?([\d.]+)": r"sqrt(\1)",
    r"√": "sqrt",
}
UNREADABLE = "Cannot read that. Use only numbers, + - * / ^ ( ) and functions, as in 2 * sqrt(9)."
REFUSALS = {
    r"\d,\d{3}(?!\d)": "Write 1000, not 1,000. Between two numbers, put a space after the comma.",
    r"%(?! ?[\w(])|\S%[ (]": "Write a percentage as a decimal: 15% of 80 is 0.15 * 80.",
    r"[^a-z0-9 .,+\-*/%()]": UNREADABLE,
}


def calculator(expression: str) -> int | float:
    """Calculate an arithmetic expression.

    Args:
        expression: Such as "(12 + 7) * 3^2" or "sqrt(2)".
    """
    check_length("expression", expression, 1000)
    source = as_python(expression)
    try:
        with localcontext(arithmetic.PRECISION):
            return as_json_number(evaluate(ast.parse(source, mode="eval").body, source))
    except ToolError:
        raise
    except SyntaxError:
        raise ToolError(UNREADABLE) from None
    except (RecursionError, MemoryError):  # The parser reports its own depth limit as either.
        raise ToolError("The expression is nested too deeply. Split it into steps.") from None
    except ZeroDivisionError:
        raise ToolError("Division by zero has no result.") from None
    except (OverflowError, Overflow, Underflow):
        raise ToolError(OUT_OF_RANGE) from None
    except TypeError:
        raise ToolError("A function was given the wrong number of arguments.") from None
    except (ArithmeticError, ValueError):
        raise ToolError("That has no result among the real numbers.") from None


def multiply(a: int | float, b: int | float) -> int | float:
    """Multiply two numbers.

    Args:
        a: The first number.
        b: The second number.
    """
    return calculator(f"({a}) * ({b})")


def as_python(expression: str) -> str:
    """Rewrite the usual notation. `^` must become `**` before parsing, to bind as tightly."""
    text = " ".join(expression.translate(FULL_WIDTH).translate(SYMBOLS).lower().split())
    for pattern, replacement in REWRITES.items():
        text = re.sub(pattern, replacement, text)
    for pattern, advice in REFUSALS.items():
        if re.search(pattern, text):
            raise ToolError(advice)
    return text


def evaluate(node: ast.expr, source: str) -> Number:
    match node:
        case ast.Constant():
            return literal(source[node.col_offset : node.end_col_offset])
        case ast.Name(name) if name in CONSTANTS:
            return CONSTANTS[name]
        case ast.UnaryOp(ast.UAdd(), operand):
            return evaluate(operand, source)
        case ast.UnaryOp(ast.USub(), operand):
            return -evaluate(operand, source)
        case ast.BinOp(left, op, right) if type(op) in OPERATORS:
            return bounded(OPERATORS[type(op)](evaluate(left, source), evaluate(right, source)))
        case ast.Call(ast.Name(name), arguments, []) if name in FUNCTIONS:
            result = FUNCTIONS[name](*[evaluate(argument, source) for argument in arguments])
            return bounded(Fraction(result) if isinstance(result, int) else result)
        case ast.Name(name) | ast.Call(ast.Name(name)) if name not in {*FUNCTIONS, *CONSTANTS}:
            raise ToolError(f"Unknown name '{name}'. Use numbers, pi, e, {', '.join(FUNCTIONS)}.")
    raise ToolError(UNREADABLE)


def literal(text: str) -> Number:
    """Read the digits as written: the float that Python makes of 0.1 is already a little off."""
    if not (match := re.fullmatch(r"[\d.]+(?:e([+-]?\d+))?", text)):
        raise ToolError(UNREADABLE)
    if abs(int(match[1] or 0)) > arithmetic.MAX_DIGITS:
        raise OverflowError
    return bounded(Fraction(text))


def as_json_number(x: Number) -> int | float:
    if isinstance(x, Fraction) and x.denominator == 1:
        return x.numerator
    number = float(f"{x:.15g}" if isinstance(x, Decimal) else x)
    if x and not float_info.min <= abs(number) <= float_info.max:
        raise OverflowError
    looks_whole = isinstance(x, Decimal) and number.is_integer() and abs(number) < 1e14
    return int(number) if looks_whole else number
