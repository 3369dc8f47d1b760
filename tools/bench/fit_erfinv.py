#!/usr/bin/env python3
"""Prints the polynomials of lib/scalar/special.c as C. Needs mpmath.

erfinv(x) / x is smooth in w = -log(1 - x^2) near the middle, and in sqrt(w) further out. Each piece interpolates it at
Chebyshev's nodes, with the fewest terms that stay within the tolerance.
"""

import mpmath

mpmath.mp.dps = 60
# The type, the relative tolerance, and where each piece ends, in w.
FITS: list[tuple[str, float, list[float]]] = [("SINGLE", 2e-8, [5, 17]), ("DOUBLE", 4e-17, [6.25, 16, 37])]


def ratio(w: mpmath.mpf) -> mpmath.mpf:
    x = mpmath.sqrt(-mpmath.expm1(-w))
    return mpmath.erfinv(x) / x


def print_piece(start: float, end: float, tolerance: float) -> None:
    low, high = (mpmath.sqrt(start), mpmath.sqrt(end)) if start else (0, end)
    centre = round(float(low + high) * 4) / 8
    least = ratio(mpmath.mpf(start or 1e-9))

    def piece(offset: mpmath.mpf) -> mpmath.mpf:
        return ratio(max((centre + offset) ** 2 if start else centre + offset, mpmath.mpf(1e-40)))

    for count in range(2, 40):
        terms, error = mpmath.chebyfit(piece, [low - centre, high - centre], count, error=True)
        if error < tolerance * least:
            break
    print(f"    {{{end}, {centre}, {count}, {{{', '.join(repr(float(term)) for term in terms)}}}}},")


def main() -> None:
    for name, tolerance, ends in FITS:
        print(f"static const Piece ERFINV_IN_{name}[] = {{")
        for start, end in zip([0, *ends], ends, strict=False):
            print_piece(start, end, tolerance)
        print("};")


if __name__ == "__main__":
    main()
