"""The calculator's arithmetic. A Fraction is exact; a Decimal is an approximation.

Every operation that can grow quickly checks its size before it starts.
"""

import math
from collections.abc import Callable
from decimal import Context, Decimal, DivisionByZero, InvalidOperation, Overflow, Underflow
from fractions import Fraction

from coursekit.tools.errors import ToolError

Number = Fraction | Decimal

MAX_DIGITS = 1000
TOO_BIG = 10**MAX_DIGITS
OUT_OF_RANGE = f"A number is too large or too small. Whole numbers may have {MAX_DIGITS} digits."
TRAPS = [DivisionByZero, InvalidOperation, Overflow, Underflow]
PRECISION = Context(prec=50, Emax=MAX_DIGITS, Emin=-MAX_DIGITS, traps=TRAPS)
NOISE = Decimal("1e-45")  # Below this share of its inputs, a result is only rounding error.
PI = Decimal("3.1415926535897932384626433832795028841971693993751")


def approximate(x: Number) -> Decimal:
    return x if isinstance(x, Decimal) else Decimal(x.numerator) / x.denominator


def bounded(x: Number) -> Number:
    if not -TOO_BIG < x < TOO_BIG:
        raise OverflowError
    return approximate(x) if isinstance(x, Fraction) and x.denominator >= TOO_BIG else x


def settled(x: Number) -> Fraction:
    """Drop rounding error before a step that jumps, so that floor(sqrt(2)^2) is 2."""
    if isinstance(x, Decimal) and abs(x) > 1e30:
        raise OverflowError  # Its last whole digits are not known.
    return x if isinstance(x, Fraction) else Fraction(Context(prec=40).plus(x))


def whole(x: Number) -> int:
    if settled(x).denominator != 1:
        raise ValueError
    return int(settled(x))


def add(x: Number, y: Number) -> Number:
    if isinstance(x, Fraction) and isinstance(y, Fraction):
        return x + y
    total = approximate(x) + approximate(y)
    size = abs(approximate(x))
    if size > 10**25 and abs(total) < size / 10**30:
        raise OverflowError  # The digits that would be left were rounded away.
    return total if abs(total) > NOISE * size else Decimal(0)


def times(x: Number, y: Number) -> Number:
    if isinstance(x, Fraction) and isinstance(y, Fraction):
        return x * y
    return approximate(x) * approximate(y)


def divide(x: Number, y: Number) -> Number:
    return times(x, 1 / y)


def power(x: Number, y: Number) -> Number:
    if isinstance(x, Fraction) and isinstance(y, Fraction) and y.denominator == 1:
        bits = max(abs(x.numerator), x.denominator).bit_length() - 1
        if bits * abs(y) <= TOO_BIG.bit_length():
            return x**y.numerator
    if abs(approximate(y)) > 1e20:
        raise OverflowError
    if x == 0 and y < 0:
        raise ZeroDivisionError
    return approximate(x) ** approximate(y)


def sqrt(x: Number) -> Number:
    if isinstance(x, Fraction):
        root = Fraction(math.isqrt(x.numerator), math.isqrt(x.denominator))
        if root * root == x:
            return root
    return approximate(x).sqrt()


def factorial(x: Number) -> int:
    if x > MAX_DIGITS:
        raise OverflowError
    return math.factorial(whole(x))


def comb(n: Number, k: Number) -> int:
    if min(whole(k), whole(n) - whole(k)) * whole(n).bit_length() > 20 * TOO_BIG.bit_length():
        raise OverflowError
    return math.comb(whole(n), whole(k))


def round_half_up(x: Number, places: Number = Fraction(0)) -> Fraction:
    """As at school: 2.5 becomes 3, where Python's round() gives 2."""
    scale = settled(bounded(power(Fraction(10), Fraction(whole(places)))))
    size = math.floor(abs(settled(x)) * scale + Fraction(1, 2)) / scale
    return size if x >= 0 else -size


def ln(x: Number) -> Decimal:
    if x <= 0:
        raise ValueError
    return approximate(x).ln()


def log(x: Number, base: Number | None = None) -> Number:
    if base is None:
        raise ToolError("log(x) is ambiguous. Use ln(x), log10(x) or log(x, base).")
    return divide(ln(x), ln(base))


def sin(x: Number) -> Decimal:
    """By its series, because math.sin(math.pi) is not 0."""
    if abs(approximate(x)) > 1e20:
        raise OverflowError
    term = total = angle = approximate(x).remainder_near(2 * PI)
    n = 1
    while abs(term) > NOISE * abs(angle) / 10**5:
        term *= -angle * angle / ((n + 1) * (n + 2))
        total, n = total + term, n + 2
    return total if abs(total) > NOISE * abs(approximate(x)) else Decimal(0)


def cos(x: Number) -> Decimal:
    return sin(add(x, PI / 2))


FUNCTIONS: dict[str, Callable[..., Number | int]] = {
    "sqrt": sqrt,
    "pow": power,
    "abs": abs,
    "min": min,
    "max": max,
    "round": round_half_up,
    "floor": lambda x: math.floor(settled(x)),
    "ceil": lambda x: math.ceil(settled(x)),
    "factorial": factorial,
    "comb": comb,
    "gcd": lambda x, y: math.gcd(whole(x), whole(y)),
    "exp": lambda x: approximate(x).exp(),
    "ln": ln,
    "log": log,
    "log2": lambda x: log(x, Fraction(2)),
    "log10": lambda x: log(x, Fraction(10)),
    "sin": sin,
    "cos": cos,
    "tan": lambda x: divide(sin(x), cos(x)),
    "asin": lambda x: Decimal(math.asin(x)),
    "acos": lambda x: Decimal(math.acos(x)),
    "atan": lambda x: Decimal(math.atan(x)),
    "radians": lambda x: times(x, PI / 180),
    "degrees": lambda x: divide(x, PI / 180),
}
CONSTANTS = {"pi": PI, "e": PRECISION.exp(1)}
