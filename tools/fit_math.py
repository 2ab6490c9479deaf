"""Fits the polynomials of the device math library, and writes them with its constants as C++ headers.

Run `python3 tools/fit_math.py` (it needs mpmath and clang-format) after changing a fit.

Each polynomial is a weighted least-squares fit on Chebyshev nodes, which is close to minimax. The weight turns the
polynomial's error into the relative error of the function that uses it. The degree is the lowest that meets the
target. Coefficients are rounded from the constant term up, and the rest are fitted again after each rounding.
"""

import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mpmath as mp  # type: ignore[import-not-found, import-untyped, unused-ignore]

mp.mp.prec = 400
NODES = 120
MAX_TERMS = 48
FOLDER = Path(__file__).resolve().parent.parent / "include" / "softwarp" / "math"

Number = Any  # an mpmath.mpf; the package has no type information
Function = Callable[[Number], Number]


@dataclass(frozen=True)
class Format:
    """A floating-point type of C++."""

    name: str
    digits: int
    suffix: str

    def round(self, value: Number) -> Number:
        with mp.workprec(self.digits):
            return +value

    def literal(self, value: Number) -> str:
        digits = 9 if self.digits < 53 else 17
        return f"{float(self.round(value)):.{digits - 1}e}{self.suffix}"

    def split(self, value: Number, parts: int) -> list[Number]:
        """Numbers of this type whose sum is ever closer to the value."""
        terms: list[Number] = []
        for _ in range(parts):
            terms.append(self.round(value - sum(terms)))
        return terms


FLOAT = Format("float", 24, "f")
DOUBLE = Format("double", 53, "")
BOTH = (FLOAT, DOUBLE)


@dataclass(frozen=True)
class Fit:
    """A function to approximate between two bounds."""

    name: str
    meaning: str
    function: Function
    low: float
    high: float
    weight: Function | None = None  # None asks for relative error
    formats: tuple[Format, ...] = (DOUBLE,)
    spare_bits: int = 2  # how far below the type's precision the error must lie


def coefficients(fit: Fit, number: Format) -> list[Number]:
    """The fitted coefficients, constant term first."""
    middle, radius = (mp.mpf(fit.low) + fit.high) / 2, (mp.mpf(fit.high) - fit.low) / 2
    nodes = [middle + radius * mp.cospi(mp.mpf(2 * i + 1) / (2 * NODES)) for i in range(NODES)]
    values = [fit.function(x) for x in nodes]
    samples = [(x, y, fit.weight(x) if fit.weight else 1 / y) for x, y in zip(nodes, values, strict=True)]
    moments = [mp.fsum(w * w * x**k for x, _, w in samples) for k in range(2 * MAX_TERMS)]
    targets = [mp.fsum(w * w * x**k * y for x, y, w in samples) for k in range(MAX_TERMS)]

    def complete(fixed: list[Number], terms: int) -> list[Number]:
        free = range(len(fixed), terms)
        matrix = mp.matrix([[moments[i + j] for j in free] for i in free])
        right = mp.matrix([targets[i] - mp.fsum(c * moments[i + j] for j, c in enumerate(fixed)) for i in free])
        return fixed + list(mp.lu_solve(matrix, right))

    for terms in range(2, MAX_TERMS):
        polynomial = complete([], terms)[::-1]
        error = max(abs((mp.polyval(polynomial, x) - y) * w) for x, y, w in samples)
        if error < mp.ldexp(1, -number.digits - fit.spare_bits):
            rounded: list[Number] = []
            while len(rounded) < terms:
                rounded.append(number.round(complete(rounded, terms)[len(rounded)]))
            return rounded
    raise ValueError(f"{fit.name} needs more than {MAX_TERMS} terms")


def horner(variable: str, fit: Fit, number: Format) -> str:
    return f"horner({variable}, {', '.join(number.literal(c) for c in reversed(coefficients(fit, number)))})"


def definition(fit: Fit) -> str:
    bodies = (
        f"__SOFTWARP_MATH {number.name} {fit.name}({number.name} v) {{ return {horner('v', fit, number)}; }}\n"
        for number in fit.formats
    )
    return f"// {fit.meaning}, for v from {fit.low:.4g} to {fit.high:.4g}\n{''.join(bodies)}"


def of_square(function: Function) -> Function:
    """The same function, taking the square of its argument."""
    return lambda square: function(mp.sqrt(square))


def odd_tail(name: str, function: Function, high: float) -> Fit:
    """The fit of what an odd function with slope 1 adds to its argument."""
    return Fit(
        f"{name}_tail",
        f"({name}(x) - x) / x^3 of v = x^2",
        of_square(lambda x: (function(x) - x) / x**3),
        0,
        high,
        of_square(lambda x: x**3 / function(x)),
        BOTH,
    )


def elementary_fits() -> Iterator[Fit]:
    def exp_tail(v: Number) -> Number:
        return (mp.expm1(v) - v) / v**2

    yield Fit("exp_tail", "(exp(v) - 1 - v) / v^2", exp_tail, -0.347, 0.347, lambda v: v * v / mp.exp(v), BOTH)
    yield Fit("expm1_tail", "The same, closer", exp_tail, -0.347, 0.347, lambda v: v * v / mp.expm1(v), BOTH, 4)
    log_tail = of_square(lambda s: 2 * (mp.atanh(s) - s) / s**3)
    yield Fit("log_tail", "2 (atanh(s) - s) / s^3 of v = s^2", log_tail, 0, 0.0295, lambda v: v / 2, BOTH, 4)
    yield Fit(
        "log_wide_tail",
        "(log_tail(v) - 2/3) / v",
        lambda v: (log_tail(v) - mp.mpf(2) / 3) / v,
        0,
        0.0295,
        lambda v: v * v / 2,
        BOTH,
        13,
    )
    yield odd_tail("sin", mp.sin, 0.625)
    yield Fit(
        "cos_tail",
        "(cos(x) - 1 + x^2 / 2) / x^4 of v = x^2",
        of_square(lambda x: (mp.cos(x) - 1 + x * x / 2) / x**4),
        0,
        0.625,
        of_square(lambda x: x**4 / mp.cos(x)),
        BOTH,
    )
    yield odd_tail("sinh", mp.sinh, 1)
    yield odd_tail("tanh", mp.tanh, 0.5625)
    yield odd_tail("asin", mp.asin, 0.25)
    yield odd_tail("atan", mp.atan, 1)


def erfcinv(y: Number) -> Number:
    """Newton's method on the logarithm of erfc, which keeps its precision where 1 - y would not."""
    x = mp.sqrt(-mp.log(y))
    for _ in range(12):
        x += mp.log(mp.erfc(x) / y) * mp.erfc(x) * mp.exp(x * x) * mp.sqrt(mp.pi) / 2
    return x


def error_function_fits() -> Iterator[Fit]:
    def erfcx_tail(v: Number) -> Number:
        x = 3 * (1 + v) / (1 - v)
        return (1 + 2 * x) * mp.erfc(x) * mp.exp(x * x) - 1

    def erfcinv_ratio(v: Number) -> Number:
        exponent = mp.exp(v + 3.125)
        return erfcinv(mp.exp(-exponent)) / mp.sqrt(exponent)

    erf_tail = of_square(lambda x: mp.erf(x) / x - 1)
    yield Fit("erf_tail", "erf(x) / x - 1 of v = x^2", erf_tail, 0, 1, lambda _: 1, BOTH)
    yield Fit("log2_erfc", "log2(erfc(v))", lambda v: mp.log(mp.erfc(v), 2), 1, 4, mp.erfc, (FLOAT,))
    yield Fit("erfcx_tail", "(1 + 2x) erfcx(x) - 1 of v = (x - 3) / (x + 3)", erfcx_tail, -1, 1, lambda _: 1, BOTH)
    yield Fit("erfinv_ratio", "erfinv(x) / x of v = x^2", of_square(lambda x: mp.erfinv(x) / x), 0, 0.25)
    yield Fit("erfcinv_ratio", "erfcinv(y) / sqrt(-log y) of v = log(-log y) - 3.125", erfcinv_ratio, -3.5, 3.5)


def gamma_fits() -> Iterator[Fit]:
    def stirling_tail(x: Number) -> Number:
        return x * (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)

    yield Fit("gamma_tail", "(1 / gamma(1 + v) - 1) / v", lambda v: (mp.rgamma(1 + v) - 1) / v, -0.5, 0.5)
    yield Fit("lgamma_ratio", "lgamma(2 + v) / v", lambda v: mp.loggamma(2 + v) / v, -0.5, 0.5)
    meaning = "x times what lgamma(x) adds to Stirling's formula, of v = 1 / x^2"
    yield Fit("stirling_tail", meaning, of_square(lambda v: stirling_tail(1 / v)), 0, 0.01, mp.sqrt)


def bessel_fits(order: int) -> Iterator[Fit]:
    def hankel(x: Number) -> Number:
        wave = mp.mpc(mp.besselj(order, x), mp.bessely(order, x))
        return wave * mp.sqrt(mp.pi * x / 2) * mp.expj((2 * order + 1) * mp.pi / 4 - x)

    def y_tail(x: Number) -> Number:
        return (mp.bessely(order, x) - 2 / mp.pi * (mp.log(x) * mp.besselj(order, x) - order / x)) / x**order

    def i_far(v: Number) -> Number:
        return mp.besseli(order, 1 / v) * mp.exp(-1 / v) / mp.sqrt(v)

    over_x = " / x" if order else ""
    real, imaginary = of_square(lambda v: hankel(1 / v).real), of_square(lambda v: hankel(1 / v).imag / v)
    yield Fit(f"hankel_p{order}", f"Hankel's P{order}(x) of v = 1 / x^2", real, 0, 1 / 64)
    yield Fit(f"hankel_q{order}", f"Hankel's Q{order}(x) x of v = 1 / x^2", imaginary, 0, 1 / 64, mp.sqrt)
    meaning = f"(Y{order}(x) without its singular terms){over_x} of v = x^2"
    yield Fit(f"y{order}_tail", meaning, of_square(y_tail), 0, 1.44 if order else 0.25, lambda _: 2)
    near = of_square(lambda x: mp.besseli(order, x) / x**order)
    yield Fit(f"i{order}_near", f"I{order}(x){over_x} of v = x^2", near, 0, 64)
    yield Fit(f"i{order}_far", f"I{order}(x) sqrt(x) / exp(x) of v = 1 / x", i_far, 0, 1 / 8)


def bessel_pieces(name: str, function: Function, bounds: list[float], zeros: list[float]) -> str:
    """A function in pieces, each with its nearest zero as a factor, so that the relative error stays small there."""

    def piece(low: float, high: float, guess: float) -> str:
        zero = mp.findroot(function, guess) if guess else mp.mpf(0)
        middle = (low + high) / 2
        fit = Fit(name, "", lambda v: function(v + middle) / (v + middle - zero), low - middle, high - middle)
        factor = "x" + "".join(f" - {DOUBLE.literal(part)}" for part in DOUBLE.split(zero, 2) if part)
        condition = f"if (x < {high}) " if high < bounds[-1] else ""
        return f"{condition}return ({factor}) * {horner(f'x - {middle}', fit, DOUBLE)};\n".replace("- -", "+ ")

    body = "".join(map(piece, bounds, bounds[1:], zeros))
    comment = f"// {name.upper()}(x), for x from {bounds[0]} to {bounds[-1]}\n"
    return f"{comment}__SOFTWARP_MATH double {name}_near(double x) {{\n{body}}}\n"


def constants(number: Format) -> str:
    values = {
        "ln2": mp.log(2),
        "ln10": mp.log(10),
        "log2e": 1 / mp.log(2),
        "log10e": 1 / mp.log(10),
        "pi": +mp.pi,
        "two_over_pi": 2 / mp.pi,
        "two_thirds": mp.mpf(2) / 3,
        "sqrt_half": mp.sqrt(0.5),
        "log_sqrt_two_pi": mp.log(2 * mp.pi) / 2,
    }
    lines = []
    for name, value in [*values.items(), ("half_pi", mp.pi / 2)]:
        parts = zip(["", "_low", "_lowest"], number.split(value, 3 if name == "half_pi" else 2), strict=False)
        members = ", ".join(f"{name}{suffix} = {number.literal(part)}" for suffix, part in parts)
        lines.append(f"static constexpr {number.name} {members};\n")
    return f"template <> struct Constants<{number.name}> {{\n{''.join(lines)}}};\n"


def two_over_pi_words() -> str:
    count = 20
    with mp.workprec(64 * count + 64):
        bits = int(mp.ldexp(2 / mp.pi, 64 * (count - 1)))
    words = ", ".join(f"{bits >> 64 * i & (1 << 64) - 1:#018x}" for i in reversed(range(count)))
    return (
        "// The binary digits of 2 / pi, 64 at a time, starting with a word of zeros before the point.\n"
        "__SOFTWARP_MATH unsigned long long two_over_pi_word(int index) {\n"
        f"static constexpr unsigned long long words[] = {{{words}}};\nreturn words[index];\n}}\n"
    )


def write(name: str, subject: str, parts: list[str]) -> None:
    path = FOLDER / name
    head = f'// {subject} Written by tools/fit_math.py.\n#pragma once\n\n#include "primitives.h"\n'
    path.write_text("\n".join([head, "namespace __softwarp::math {\n", *parts, "}\n"]))
    subprocess.run(["clang-format", "-i", path], check=True)


def main() -> None:
    declaration = "// Each constant, and what rounding left of it.\ntemplate <class _Real> struct Constants;\n"
    write("constants.h", "Mathematical constants.", [declaration, *map(constants, BOTH), two_over_pi_words()])
    fits = [*elementary_fits(), *error_function_fits(), *gamma_fits()]
    write("polynomials.h", "Polynomial approximations.", [definition(fit) for fit in fits])
    pieces = [
        bessel_pieces("j0", mp.j0, [0, 1.5, 4, 7, 8], [2.4, 2.4, 5.5, 8.7]),
        bessel_pieces("j1", mp.j1, [0, 2, 5.5, 8], [0, 3.8, 7]),
        bessel_pieces("y0", lambda x: mp.bessely(0, x), [0.5, 1.25, 2.5, 5.5, 8], [0.9, 0.9, 4, 7.1]),
        bessel_pieces("y1", lambda x: mp.bessely(1, x), [1.125, 2.25, 4, 6.5, 8], [2.2, 2.2, 5.4, 8.6]),
    ]
    fits = [*bessel_fits(0), *bessel_fits(1)]
    write("bessel_polynomials.h", "Approximations of Bessel functions.", pieces + [definition(fit) for fit in fits])


if __name__ == "__main__":
    main()
