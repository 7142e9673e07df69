"""The calculator's numbers: precise enough to be right, and too small to hang on.

A number lies between 10^-1000 and 10^1000, and carries 3,200 digits. So rounding error
stays below NOISE, and even the product of two tiny numbers stays above it.
"""

import ast
import math
import operator
import sys
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import mpmath

Number = Any  # mpmath has no type hints.

mp = mpmath.MPContext()
mp.dps = 3200
mp.trap_complex = True  # sqrt(-1) is an error.

TOO_BIG = 10**1000
NOISE = mp.mpf("1e-2100")


def clean(value: Number) -> Number:
    """Give a step's result without rounding error, so that sqrt(2)^2 is just 2."""
    number = mp.mpf(value)
    if not mp.isfinite(number):
        raise ValueError

    nearest_whole = mp.nint(number)
    if abs(number - nearest_whole) < NOISE:
        number = nearest_whole

    check_size(number, limit=TOO_BIG - 1)
    if number:
        check_size(1 / number, limit=TOO_BIG)
    return number


def check_size(number: Number, limit: int) -> None:
    """Raise `OverflowError` past the limit. A step that can explode checks first."""
    if abs(number) > limit:
        raise OverflowError


def to_python(number: Number) -> int | float:
    """Give a whole number exactly, a fraction's nearest float, or else 15 digits."""
    if mp.isint(number):
        return int(number)
    if not sys.float_info.min <= abs(number) <= sys.float_info.max:
        raise OverflowError

    fraction = Fraction(str(number)).limit_denominator(TOO_BIG)
    if abs(number - fraction) < NOISE:
        return float(fraction)
    return float(mp.nstr(number, 15))


def whole(number: Number) -> int:
    """Give a number as an `int`, or raise `TypeError` if it is not whole."""
    if not mp.isint(number):
        raise TypeError
    return int(number)


def exp(x: Number) -> Number:
    """Give e to the power of x."""
    check_size(x, limit=2303)  # e^2303 is about 10^1000.
    return mp.exp(x)


def power(x: Number, y: Number) -> Number:
    """Give x to the power of y. It goes through `exp`, which checks the size."""
    size = exp(y * mp.ln(abs(x))) if x else 1
    return size * mp.sign(x) ** y


def floor_divide(x: Number, y: Number) -> Number:
    """Give how many whole times y goes into x."""
    return mp.floor(clean(x / y))


def remainder(x: Number, y: Number) -> Number:
    """Give what is left of x after that, with the sign of y."""
    return x - y * floor_divide(x, y)


def round_half_up(x: Number, places: Number = 0) -> Number:
    """Round as at school: 2.5 becomes 3, where Python's `round` gives 2."""
    scale = power(10, int(places))
    return mp.sign(x) * mp.floor(abs(x) * scale + 0.5 + NOISE) / scale


def factorial(n: Number) -> int:
    """Give 1 * 2 * ... * n."""
    check_size(n, limit=1000)
    return math.factorial(whole(n))


def comb(n: Number, k: Number) -> int:
    """Give the number of ways to choose k things out of n."""
    factors = max(0, min(k, n - k))
    check_size(factors * int(n).bit_length(), limit=70_000)
    return math.comb(whole(n), whole(k))


CONSTANTS = {"pi": mp.pi, "e": mp.e}
OPERATORS: dict[type, Callable[..., Number]] = {
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: floor_divide,
    ast.Mod: remainder,
    ast.Pow: power,
}
FUNCTIONS: dict[str, Callable[..., Number]] = {
    "sqrt": mp.sqrt,
    "floor": mp.floor,
    "ceil": mp.ceil,
    "ln": mp.ln,
    "log10": mp.log10,
    "sin": mp.sin,
    "cos": mp.cos,
    "asin": mp.asin,
    "acos": mp.acos,
    "atan": mp.atan,
    "radians": mp.radians,
    "degrees": mp.degrees,
    "abs": abs,
    "min": min,
    "max": max,
    "pow": power,
    "round": round_half_up,
    "factorial": factorial,
    "comb": comb,
    "gcd": lambda x, y: math.gcd(whole(x), whole(y)),
    "exp": exp,
    "log": lambda x, base: mp.ln(x) / clean(mp.ln(base)),
    "log2": lambda x: mp.log(x, 2),
    "tan": lambda x: mp.sin(x) / clean(mp.cos(x)),  # So tan(pi/2) divides by zero.
}
