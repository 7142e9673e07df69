"""A calculator without `eval`: Python parses the text, and we compute only the nodes we know."""

import ast
import math
import re
from collections.abc import Callable
from fractions import Fraction
from operator import add, mul, neg, pos, sub, truediv
from sys import float_info
from typing import Any

import mpmath

from coursekit.errors import ToolError, check_length

# Numbers lie between 10^-1000 and 10^1000 and carry 3,200 digits. So rounding error stays below
# NOISE, and even the product of two tiny numbers stays above it.
Number = Any
mp = mpmath.MPContext()
mp.dps, mp.trap_complex = 3200, True
TOO_BIG, NOISE = 10**1000, mp.mpf("1e-2100")

# Unicode's own folding is no use here: it turns 2² into 22.
FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
SUPERSCRIPTS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
SYMBOLS = str.maketrans({"×": "*", "÷": "/", "−": "-", "–": "-", "^": "**", "π": "pi"})
REWRITES: dict[str, str | Callable[[re.Match[str]], str]] = {
    r" x ": " * ",
    r"\bmath\.| ?= ?\??$": "",
    r"[⁻⁰¹²³⁴-⁹]++(?! ?\*\*)": lambda match: f"**({match[0].translate(SUPERSCRIPTS)})",
    r"(?<![\w.])(\d+)!": r"factorial(\1)",
    r"(?<![\w.])([\d.]+)°": r"radians(\1)",
    r"√ ?([\d.]*)": lambda match: f"sqrt({match[1]})" if match[1] else "sqrt",
}
UNREADABLE = "Cannot read that. Use only numbers, + - * / ^ ( ) and functions, as in 2 * sqrt(9)."
REFUSALS = {
    r"\d,\d{3}(?!\d)": "Write 1000, not 1,000. Between two numbers, put a space after the comma.",
    r"%(?! ?-?[\w(])|\S%[ (-]": "Write a percentage as a decimal: 15% of 80 is 0.15 * 80.",
    r"log\([^,]*$": "log(x) is ambiguous. Use ln(x), log10(x) or log(x, base).",
    r"[^a-z0-9 .,+\-*/%()]": UNREADABLE,
}
FAULTS = {
    RecursionError
    | MemoryError: "The expression is nested too deeply. Split it into steps.",
    ZeroDivisionError: "Division by zero has no result.",
    OverflowError: "A number is too large or too small. Whole numbers may have 1000 digits.",
    TypeError: "A function has the wrong number of arguments, or needs a whole number.",
    ValueError: "That has no result among the real numbers.",
}


def calculator(expression: str) -> int | float:
    """Calculate an arithmetic expression.

    Args:
        expression: Such as "(12 + 7) * 3^2" or "sqrt(2)".
    """
    check_length("expression", expression, 1000)
    text = " ".join(expression.translate(FULL_WIDTH).translate(SYMBOLS).lower().split())
    for pattern, replacement in REWRITES.items():
        text = re.sub(pattern, replacement, text)
    for pattern, advice in REFUSALS.items():
        if re.search(pattern, text):
            raise ToolError(advice)
    try:
        return native(evaluate(ast.parse(text, mode="eval").body, text))  # type: ignore[no-any-return]
    except Exception as error:
        causes = (advice for kind, advice in FAULTS.items() if isinstance(error, kind))
        raise (
            error if type(error) is ToolError else ToolError(next(causes, UNREADABLE))
        ) from None


def multiply(a: int | float, b: int | float) -> int | float:
    """Multiply two numbers.

    Args:
        a: The first number.
        b: The second number.
    """
    return calculator(f"({a}) * ({b})")


def evaluate(node: ast.expr, text: str) -> Number:
    match node:
        case ast.Constant():  # Read as written: Python's float for 0.1 is already a little off.
            digits = text[node.col_offset : node.end_col_offset]
            if number := re.fullmatch(r"[\d.]+(?:e([+-]?\d+))?", digits):
                at_most(1000, int(number[1] or 0))
                return settled(digits)
        case ast.Name("pi" | "e" as name):
            return settled(getattr(mp, name))
        case ast.UnaryOp(op, operand):
            return OPERATORS[type(op)](evaluate(operand, text))
        case ast.BinOp(left, op, right):
            return settled(
                OPERATORS[type(op)](evaluate(left, text), evaluate(right, text))
            )
        case ast.Call(ast.Name(name), arguments, []) if name in FUNCTIONS:
            return settled(
                FUNCTIONS[name](*[evaluate(argument, text) for argument in arguments])
            )
        case ast.Name(name) | ast.Call(ast.Name(name)) if name not in {
            *FUNCTIONS,
            "pi",
            "e",
        }:
            raise ToolError(
                f"Unknown name '{name}'. Use numbers, pi, e, {', '.join(FUNCTIONS)}."
            )
    raise SyntaxError


def settled(value: Number) -> Number:
    """The value without rounding error, so that sin(pi) is 0 and floor(sqrt(2)^2) is 2."""
    if not mp.isfinite(x := mp.mpf(value)):
        raise ValueError
    x = mp.nint(x) if abs(x - mp.nint(x)) < NOISE else x
    at_most(TOO_BIG, 1 / (x or 1))
    return at_most(TOO_BIG - 1, x)


def at_most(limit: int, x: Number) -> Number:
    """Every step that can grow quickly checks its size before it starts."""
    if abs(x) > limit:
        raise OverflowError
    return x


def native(x: Number) -> Number:
    if mp.isint(x):
        return int(x)
    if not float_info.min <= abs(x) <= float_info.max:
        raise OverflowError
    fraction = Fraction(str(x)).limit_denominator(TOO_BIG)
    return float(fraction if abs(x - fraction) < NOISE else mp.nstr(x, 15))


def power(x: Number, y: Number) -> Number:
    size = FUNCTIONS["exp"](y * mp.ln(abs(x))) if x else 1
    return size * mp.sign(x) ** y


def comb(n: Number, k: Number) -> int:
    at_most(70_000, max(0, min(k, n - k)) * int(n).bit_length())
    return math.comb(native(n), native(k))


def round_half_up(x: Number, places: Number = 0) -> Number:
    """As at school: 2.5 becomes 3, where Python's round() gives 2."""
    scale = power(10, int(places))
    return mp.sign(x) * mp.floor(abs(x) * scale + 0.5 + NOISE) / scale


OPERATORS: dict[type, Callable[..., Number]] = {
    ast.UAdd: pos,
    ast.USub: neg,
    ast.Pow: power,
}
OPERATORS |= {ast.Add: add, ast.Sub: sub, ast.Mult: mul, ast.Div: truediv}
OPERATORS[ast.FloorDiv] = lambda x, y: mp.floor(settled(x / y))
OPERATORS[ast.Mod] = lambda x, y: x - y * mp.floor(settled(x / y))
AS_IN_MPMATH = "sqrt floor ceil ln log10 sin cos asin acos atan radians degrees"
FUNCTIONS = {name: getattr(mp, name) for name in AS_IN_MPMATH.split()}
FUNCTIONS |= {"abs": abs, "min": min, "max": max, "pow": power, "round": round_half_up}
FUNCTIONS |= {
    "factorial": lambda x: math.factorial(native(at_most(1000, x))),
    "comb": comb,
    "gcd": lambda x, y: math.gcd(native(x), native(y)),
    "exp": lambda x: mp.exp(at_most(2303, x)),  # e^2303 is about 10^1000.
    "log": lambda x, base: mp.ln(x) / settled(mp.ln(base)),
    "log2": lambda x: mp.log(x, 2),
    "tan": lambda x: mp.sin(x) / settled(mp.cos(x)),
}
