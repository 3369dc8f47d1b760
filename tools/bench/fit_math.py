#!/usr/bin/env python3
"""Prints lib/codegen/math/constants.c, which clang-format then lays out. Needs mpmath.

Each polynomial has the fewest terms that keep its part in the function's relative error below a tolerance. It is a
weighted least-squares fit at Chebyshev's nodes, which Lawson's reweighting brings near to the minimax one. Its factors
are rounded from the lowest power up, so that the later ones make up for the rounding.
"""

from collections.abc import Callable
from dataclasses import dataclass

import mpmath
from mpmath import mpf

mpmath.mp.dps = 90
SINGLE = 24
DOUBLE = 53
NODES = 160
REWEIGHTINGS = 6
TWO_OVER_PI_WORDS = 20
Function = Callable[[mpf], mpf]


@dataclass
class Fit:
    target: Function
    weight: Function  # turns an error of the polynomial into a relative one of the function
    start: float
    end: float
    tolerance: float = 0.4  # in units of 2^-digits, which is half an ulp or more


def rounded(value: mpf, digits: int, rounding: str = "n") -> mpf:
    return mpmath.fadd(value, 0, prec=digits, rounding=rounding)


def least_squares(points: list[mpf], values: list[mpf], weights: list[mpf], count: int, digits: int) -> list[mpf]:
    """Gives the factors from the highest power down."""
    moments = []
    sums = []
    for power in range(2 * count - 1):
        moments.append(mpmath.fsum(weights))
        if power < count:
            sums.append(mpmath.fdot(weights, values))
        weights = [weight * point for weight, point in zip(weights, points, strict=True)]
    powers = range(count - 1, -1, -1)
    rows = [[*(moments[i + j] for j in powers), sums[i]] for i in powers]
    for i, pivot in enumerate(rows):
        for row in rows[i + 1 :]:
            ratio = row[i] / pivot[i]
            row[:] = [own - ratio * other for own, other in zip(row, pivot, strict=True)]
    factors: list[mpf] = []
    for i in powers:
        known = mpmath.fdot(rows[i][i + 1 : count], factors)
        factors.insert(0, rounded((rows[i][count] - known) / rows[i][i], digits))
    return factors


def fewest_terms(fit: Fit, digits: int) -> list[mpf]:
    angles = [mpmath.pi * (2 * i + 1) / (4 * NODES) for i in range(NODES)]
    points = [fit.start + (fit.end - fit.start) * mpmath.sin(angle) ** 2 for angle in angles]
    values = [fit.target(point) for point in points]
    scales = [abs(fit.weight(point)) * 2**digits for point in points]
    for count in range(1, 27):
        weights = [scale**2 for scale in scales]
        for _ in range(REWEIGHTINGS):
            factors = least_squares(points, values, weights, count, digits)
            errors = [abs(mpmath.polyval(factors, p) - v) * s for p, v, s in zip(points, values, scales, strict=True)]
            if max(errors) < fit.tolerance:
                return factors
            if max(errors) > 4 * fit.tolerance:
                break
            weights = [weight * (error + fit.tolerance / 100) for weight, error in zip(weights, errors, strict=True)]
    raise ValueError("no polynomial is near enough")


def odd(function: Function, end: float, tolerance: float = 0.4) -> Fit:
    """function(x) = x + x^3 p(x^2), up to the end."""

    def ratio(square: mpf) -> mpf:
        return function(mpmath.sqrt(square)) / mpmath.sqrt(square)

    return Fit(lambda z: (ratio(z) - 1) / z, lambda z: z / ratio(z), 0, end**2, tolerance)


def exponential(result: Function) -> Fit:
    """e^r = 1 + r + r^2 p(r), for a result that is e^r or e^r - 1."""
    return Fit(lambda r: (mpmath.expm1(r) - r) / r**2, lambda r: r**2 / result(r), -0.3467, 0.3467)


def log_of_ratio(u: mpf) -> mpf:
    return 2 * mpmath.atanh(u / 2)


def logarithm(digits: int) -> Fit:
    """log(1 + f) = f + f^2 p(f) in f32. In f64 it is an odd function of u = 2 f / (2 + f)."""
    if digits == DOUBLE:
        return odd(log_of_ratio, 0.3432)
    return Fit(lambda f: (mpmath.log1p(f) - f) / f**2, lambda f: f**2 / mpmath.log1p(f), -0.293, 0.4143, 0.6)


def tail_of_logarithm(digits: int) -> Fit:
    """The same odd function as u + u^3 / 12 + u^5 p(u^2), with digits to spare for pow."""
    series = odd(log_of_ratio, 0.3432)
    tolerance = 0.4 / (745 if digits == DOUBLE else 104)
    return Fit(lambda z: (series.target(z) - mpf(1) / 12) / z, lambda z: z * series.weight(z), 0, series.end, tolerance)


def cosine(end: float) -> Fit:
    """cos x = 1 + x^2 p(x^2)."""
    return Fit(lambda z: (mpmath.cos(mpmath.sqrt(z)) - 1) / z, lambda z: z / mpmath.cos(mpmath.sqrt(z)), 0, end**2)


def error_function() -> Fit:
    """erf x = x + x p(x^2), up to 1."""

    def ratio(square: mpf) -> mpf:
        return mpmath.erf(mpmath.sqrt(square)) / mpmath.sqrt(square)

    return Fit(lambda z: ratio(z) - 1, lambda z: 1 / ratio(z), 0, 1)


def log_of_erfc(digits: int) -> Fit:
    """erf(1 + t) = 1 - base^p(t). The weight has a floor, so that the power stays negligible at the end."""
    unit = 1 if digits == DOUBLE else mpmath.ln2
    return Fit(
        lambda t: mpmath.log(mpmath.erfc(1 + t)) / unit,
        lambda t: (mpmath.erfc(1 + t) + mpf(4) / 2**digits) * unit,
        0,
        5 if digits == DOUBLE else 3,
    )


def scaled_erfc(digits: int) -> Fit:
    """(1 + 2 x) e^(x^2) erfc x = 1 + p(q), where q = (x - centre) / (x + centre)."""
    centre, end = (4, 27.5) if digits == DOUBLE else (2, 10.25)

    def scaled(q: mpf) -> mpf:
        x = centre * (1 + q) / (1 - q)
        return (1 + 2 * x) * mpmath.exp(x * x) * mpmath.erfc(x)

    return Fit(lambda q: scaled(q) - 1, lambda q: 1 / scaled(q), -1, (end - centre) / (end + centre))


def reciprocal_gamma() -> Fit:
    """1 / gamma(1 + f) = 1 + f p(f). lgamma needs the digits of the second term."""

    def slope(f: mpf) -> mpf:
        return (mpmath.rgamma(1 + f) - 1) / f

    return Fit(slope, lambda f: 1 / slope(f), -0.5, 0.5, 0.6)


def lgamma_near_two() -> Fit:
    """lgamma(2 + f) = f p(f)."""
    return Fit(lambda f: mpmath.loggamma(2 + f) / f, lambda f: f / mpmath.loggamma(2 + f), -0.5, 1, 0.8)


def stirling() -> Fit:
    """lgamma x = (x - 1/2) log x - x + log(2 pi) / 2 + p(1 / x^2) / x, from 8 on, where it is above 8."""

    def series(square: mpf) -> mpf:
        x = 1 / mpmath.sqrt(square)
        return x * (mpmath.loggamma(x) - (x - 0.5) * mpmath.log(x) + x - mpmath.log(2 * mpmath.pi) / 2)

    return Fit(series, lambda z: z, 0, 1 / 64, 0.2)


def fits(digits: int) -> dict[str, Fit]:
    eighth_turn = 0.786 if digits == DOUBLE else 0.792  # and what a rounded 2 / pi adds to it
    return {
        "EXP": exponential(mpmath.exp),
        "EXPM1": exponential(mpmath.expm1),
        "SINH": odd(mpmath.sinh, 1, 0.6),
        "TANH": odd(mpmath.tanh, 0.625),
        "LOG": logarithm(digits),
        "LOG_TAIL": tail_of_logarithm(digits),
        "SIN": odd(mpmath.sin, eighth_turn),
        "COS": cosine(eighth_turn),
        "TAN": odd(mpmath.tan, eighth_turn),
        "ASIN": odd(mpmath.asin, 0.5),
        "ATAN": odd(mpmath.atan, 1),
        "ERF": error_function(),
        "LOG_ERFC": log_of_erfc(digits),
        "SCALED_ERFC": scaled_erfc(digits),
        "RECIPROCAL_GAMMA": reciprocal_gamma(),
        "LGAMMA": lgamma_near_two(),
        "STIRLING": stirling(),
    }


def parts(value: mpf, digits: int, roundings: str) -> list[mpf]:
    """Floats whose sum is the value, each rounded to nearest (n) or down (d)."""
    found: list[mpf] = []
    for rounding in roundings:
        found.append(rounded(value - sum(found), digits, rounding))
    return found


def listed(values: list[mpf]) -> str:
    return "{" + ", ".join(repr(float(value)) for value in values) + "}"


def print_constants() -> None:
    constants = {"LN_2": mpmath.ln2, "LOG2_E": 1 / mpmath.ln2, "LOG10_2": mpmath.log10(2), "LOG10_E": 1 / mpmath.ln10}
    for name, value in (constants | {"HALF_PI": mpmath.pi / 2, "TWELFTH": mpf(1) / 12}).items():
        print(f"const Digits {name} = {listed(parts(value, DOUBLE, 'dn'))};")
    for name, digits in ("SINGLES", SINGLE), ("DOUBLES", DOUBLE):
        print(f"const double HALF_PI_IN_{name}[] = {listed(parts(mpmath.pi / 2, digits, 'ddn'))};")
    with mpmath.workprec(64 * (TWO_OVER_PI_WORDS + 1)):
        bits = int(mpmath.ldexp(2 / mpmath.pi, 64 * (TWO_OVER_PI_WORDS - 1)))
    words = [f"0x{bits >> 64 * i & 2**64 - 1:016x}" for i in reversed(range(TWO_OVER_PI_WORDS))]
    print(f"const uint64_t TWO_OVER_PI_BITS[] = {{{', '.join(words)}}};")


def main() -> None:
    print('// Printed by tools/bench/fit_math.py.\n#include "codegen/math/constants.h"\n')
    print_constants()
    for name in fits(SINGLE):
        widths = [fewest_terms(fits(digits)[name], digits) for digits in (SINGLE, DOUBLE)]
        terms = ", ".join(f"{{{len(factors)}, {listed(factors)}}}" for factors in widths)
        print(f"\nconst Polynomial {name}_SERIES = {{{terms}}};")


if __name__ == "__main__":
    main()
