#!/usr/bin/env python3
"""Writes the constants of src/math: each width's fit.rs, double/bessel_fit.rs and two_over_pi.rs.

Needs mpmath and rustfmt, takes no arguments, and gives the same bytes on every run.
"""
import functools
import pathlib
import subprocess
import textwrap

from mpmath import (asin, atan, bernoulli, besselj, besseljzero, bessely, besselyzero, chebyfit, cos,
                    erf, erfc, exp, findroot, floor, ldexp, log, loggamma, lu_solve, matrix, mp, mpf,
                    pi, sin, sinh, sqrt, tan, tanh, workprec)
from mpmath.libmp import mpf_pos

mp.prec = 300
MATH = pathlib.Path(__file__).resolve().parent.parent / "src" / "math"


def rounded(x, bits, mode="n"):
    return mp.make_mpf(mpf_pos(mpf(x)._mpf_, bits, mode))


def literal(x, bits):
    """The shortest decimal that reads back as x."""
    texts = (repr(float(f"{float(x):.{digits}e}")) for digits in range(17))
    return next(text for text in texts if rounded(text, bits) == x)


def minimax(target, weight, low, high, terms, bits):
    """Lawson's reweighted least squares. Each coefficient is rounded before the higher ones
    are fitted again, so that they absorb its rounding error."""
    count = 12 * terms
    xs = [low + (high - low) * (1 + cos(pi * (i + 0.5) / count)) / 2 for i in range(count)]
    points = [(x, target(x), abs(weight(x))) for x in xs]
    errors = lambda c: [abs(mp.polyval(c[::-1], x) - y) * w for x, y, w in points]

    def solve(known):
        free = range(len(known), terms)
        gram = matrix([[moments[i + j] for j in free] for i in free])
        rest = [sums[i] - sum(c * moments[i + j] for j, c in enumerate(known)) for i in free]
        return known + list(lu_solve(gram, rest))

    powers = list(zip(*([x**k for k in range(2 * terms)] for x in xs)))
    emphasis = [1] * count
    for _ in range(12):
        ws = [e * w * w for e, (_, _, w) in zip(emphasis, points)]
        wys = [w * y for w, (_, y, _) in zip(ws, points)]
        moments = [mp.fdot(ws, row) for row in powers]
        sums = [mp.fdot(wys, row) for row in powers[:terms]]
        emphasis = [e * error for e, error in zip(emphasis, errors(solve([])))]
    known = []
    for k in range(terms):
        known.append(rounded(solve(known)[k], bits))
    return known, max(errors(known))


def write(name, lines):
    path = MATH / name
    path.write_text("\n".join(lines) + "\n")
    subprocess.run(["rustfmt", "--edition", "2024", path], check=True)


def constants(bits):
    by_width = lambda single, double: single if bits == 24 else double
    yield "//! Written by `tools/fit.py`. Polynomials start at their constant term; the error given"
    yield "//! is the fit's own, relative to the function that the polynomial serves."
    yield "#![allow(clippy::approx_constant)]\n\nuse super::F;\n"

    def array(name, doc, values):
        texts = ", ".join(literal(v, bits) for v in values)
        return f"/// {doc}\npub const {name}: [F; {len(values)}] = [{texts}];"

    def parts(name, doc, x, count=2, mode="n"):
        values = []
        for _ in range(count):
            values.append(rounded(x - sum(values), bits, mode))
        return array(name, f"{doc}, as a sum.", values)

    def fit(name, doc, target, weight, low, high, terms):
        values, error = minimax(target, weight, mpf(low), mpf(high), terms, bits)
        span = f"[{float(low):.4g}, {float(high):.4g}]"
        return array(name, f"`{doc}` on {span}. Error 2^{float(log(error, 2)):.1f}.", values)

    def odd(name, f, high, terms):
        """f(x) = x + x^3 P(x^2)"""
        return fit(name, f"({name.lower()}(x) - x) / x^3, in x^2", lambda s: (f(sqrt(s)) / sqrt(s) - 1) / s,
                   lambda s: s * sqrt(s) / f(sqrt(s)), 0, high**2, terms)

    yield parts("LN_2", "ln 2", log(2))
    yield parts("LOG2_E", "log2 e", 1 / log(2))
    yield parts("LOG2_10", "log2 10", log(10, 2))
    yield parts("LOG10_2", "log10 2", log(2, 10))
    yield parts("LOG10_E", "log10 e", 1 / log(10))
    yield parts("PI", "π", pi)
    yield parts("TWELFTH", "1/12", mpf(1) / 12)
    yield parts("HALF_PI", "π/2, in positive parts so that reducing -0 gives -0", pi / 2, 3, "d")
    pairs = ((a, rounded(pi / 2 / a, bits)) for a in (1 + ldexp(k, -12) for k in range(4096)))
    yield array("HALF_PI_FACTORS", "π/2, as a product: an `fma` adds it with about 12 more bits.",
                min(pairs, key=lambda pair: abs(pair[0] * pair[1] - pi / 2)))

    exp_tail = lambda x: (exp(x) - 1 - x) / x**2
    yield fit("EXP", "(exp(x) - 1 - x) / x^2", exp_tail, lambda x: x * x / exp(x), -0.347, 0.347, by_width(5, 10))
    yield fit("EXPM1", "(exp(x) - 1 - x) / x^2", exp_tail, lambda x: x * x / (exp(x) - 1), -0.41, 0.41, by_width(6, 11))

    ln_ratio = lambda s: log((2 + sqrt(s)) / (2 - sqrt(s))) / sqrt(s)
    yield fit("POW_LN", "(2 atanh(x/2) - x - x^3/12) / x^5, in x^2", lambda s: (ln_ratio(s) - 1 - s / 12) / s**2,
              lambda s: s * s, 0, 0.118, by_width(3, 7))

    quarter = by_width(0.792, 0.7855)
    yield odd("SIN", sin, quarter, by_width(3, 6))
    yield fit("COS", "(cos(x) - 1) / x^2, in x^2", lambda s: (cos(sqrt(s)) - 1) / s, lambda s: s / cos(sqrt(s)),
              0, quarter**2, by_width(4, 7))
    yield odd("TAN", tan, quarter, by_width(6, 15))
    yield odd("ASIN", asin, 0.56, by_width(5, 13))
    yield odd("ATAN", atan, 1, by_width(8, 20))
    yield odd("SINH", sinh, 1.45, by_width(4, 8))
    yield odd("TANH", tanh, 0.75, by_width(5, 12))

    pivot, limit = by_width((2.5, 10.25), (4, 27.5))
    a_of = lambda q: pivot * (0.5 + q) / (0.5 - q)
    shaped = lambda a: (1 + 2 * a) * exp(a * a) * erfc(a)
    yield f"/// The `k` of [`ERFCX`].\npub const ERFCX_PIVOT: F = {float(pivot)};"
    yield f"/// Where [`ERFCX`] ends: `erfc` has underflowed.\npub const ERFCX_LIMIT: F = {limit};"
    yield fit("ERFCX", "((1 + 2x) erfcx(x) - 1) / w, in w - 1/2, w = x / (x + k)", lambda q: (shaped(a_of(q)) - 1) / (q + 0.5),
              lambda q: (q + 0.5) / shaped(a_of(q)), -0.5, mpf(limit) / (limit + pivot) - 0.5, by_width(9, 21))

    # With w = -ln(1 - x^2), erfc of the inverse is 1 - x = e^-w / (1 + x).
    x_of = lambda w: sqrt(1 - exp(-w))
    inverse = lambda w: findroot(lambda y: log(erfc(y) * (1 + x_of(w))) + w, 0.9 * sqrt(w))
    centre, near, far = by_width((5, 4.5, 10.25), (6.25, 8, 27.5))
    ends = [1 / sqrt(centre), 1 / mpf(near), 1 / mpf(far)]
    middles = [rounded((a + b) / 2, 8) for a, b in zip(ends, ends[1:])]
    yield f"/// The `w = -ln(1 - x^2)` at which [`ERFINV_CENTRE`] ends.\npub const ERFINV_CENTRE_END: F = {float(centre)};"
    yield f"/// `1 - x^2` there.\npub const ERFINV_LEAST_CENTRAL_GAP: F = {literal(rounded(exp(-centre), bits), bits)};"
    yield f"/// The `sqrt(w)` at which [`ERFINV_NEAR`] ends.\npub const ERFINV_NEAR_END: F = {float(near)};"
    yield array("ERFINV_MIDDLES", "The `c` of [`ERFINV_NEAR`] and of [`ERFINV_FAR`].", middles)
    ratio = functools.cache(lambda q: inverse(q + centre / 2) / x_of(q + centre / 2))
    yield fit("ERFINV_CENTRE", "erfinv(x) / x, in w less half its end", ratio, lambda q: 1 / ratio(q),
              -centre / 2, centre / 2, by_width(10, 25))
    for name, high, low, c, terms in zip(("NEAR", "FAR"), ends, ends[1:], middles, by_width((8, 7), (28, 21))):
        yield fit(f"ERFINV_{name}", "erfinv(x) / sqrt(w) - 1, in 1 / sqrt(w) - c",
                  lambda q: inverse((q + c)**-2) * (q + c) - 1, lambda q: 1, low - c, high - c, terms)

    yield parts("HALF_LN_TAU", "ln(2π) / 2", log(2 * pi) / 2)
    yield f"/// From here on [`STIRLING`] has enough terms.\npub const STIRLING_START: F = {by_width(4.0, 8.0)};"
    yield array("STIRLING", "Stirling's series times `x`, in `1 / x^2`.",
                [rounded(bernoulli(k) / (k * (k - 1)), bits) for k in range(2, by_width(10, 20), 2)])
    for name, zero, terms in (("ONE", 1, by_width(13, 28)), ("TWO", 2, by_width(8, 18))):
        yield fit(f"LGAMMA_{name}", f"lgamma({zero} + x) / x", lambda x: loggamma(zero + x) / x,
                  lambda x: x / loggamma(zero + x), -0.5, 0.5, terms)

    if bits == 24:
        yield fit("LN", "(ln(1 + x) - x) / x^2", lambda x: (log(1 + x) - x) / x**2, lambda x: x * x / log(1 + x), -0.293, 0.4143, 9)
        yield fit("SINPI", "sin(πx) / x - PI[0], in x^2", lambda s: sin(pi * sqrt(s)) / sqrt(s) - rounded(pi, bits),
                  lambda s: sqrt(s) / sin(pi * sqrt(s)), 0, 1 / 16, 4)
        yield fit("COSPI", "(cos(πx) - 1) / x^2, in x^2", lambda s: (cos(pi * sqrt(s)) - 1) / s,
                  lambda s: s / cos(pi * sqrt(s)), 0, 1 / 16, 4)
        yield fit("ERF_NEAR", "erf(x) / x - 1, in x^2", lambda s: erf(sqrt(s)) / sqrt(s) - 1,
                  lambda s: sqrt(s) / erf(sqrt(s)), 0, 1, 7)
        yield fit("ERF_FAR", "log2(erfc(1 + x))", lambda x: log(erfc(1 + x), 2),
                  lambda x: log(2) * erfc(1 + x) / erf(1 + x), 0, 3, 7)
    else:
        yield parts("LN_10", "ln 10", log(10))
        yield fit("LN", "(2 atanh(x/2) - x) / x^3, in x^2", lambda s: (ln_ratio(s) - 1) / s, lambda s: s, 0, 0.118, 7)
        yield fit("ERF", "-ln(erfc(x)) / x - 1", lambda x: -log(erfc(x)) / x - 1, lambda x: x * erfc(x) / erf(x), 0, 6, 24)


def bessel(ends=(0.5, 0.75, 1.125, 1.625, 2.25, 3.25, 4.5, 6.125, 8.0), terms=18):
    text = lambda values: ", ".join(repr(float(v)) for v in values)
    yield "//! Written by `tools/fit.py`.\n"
    yield "/// A centre `c`, a zero `z` as a sum, and `f(x) / (x - z)` as a polynomial in `x - c`."
    yield f"pub struct Piece(pub f64, pub [f64; 2], pub [f64; {terms}]);\n"
    yield f"/// Where the pieces start and end.\npub const ENDS: [f64; {len(ends)}] = [{text(ends)}];"
    for kind, f, zero in (("J", besselj, besseljzero), ("Y", bessely, besselyzero)):
        for order in (0, 1):
            with workprec(128):
                zeros = [zero(order, k) for k in (1, 2, 3)]
                yield f"\n#[rustfmt::skip]\npub static {kind}{order}: [Piece; {len(ends) - 1}] = ["
                for low, high in zip(ends, ends[1:]):
                    c = (low + high) / 2
                    z = min(zeros, key=lambda z: abs(z - c))
                    quotient = chebyfit(lambda h: f(order, c + h) / (c + h - z), [low - c, high - c], terms)
                    yield f"    Piece({c}, [{text([z, z - float(z)])}], ["
                    yield textwrap.indent(textwrap.fill(text(quotient[::-1]) + ",", 92, break_on_hyphens=False), 8 * " ")
                    yield "    ]),"
                yield "];"


def two_over_pi(words=20):
    with workprec(64 * words + 64):
        digits = int(floor(ldexp(2 / pi, 64 * (words - 1))))
    values = ", ".join(f"{digits >> 64 * i & 2**64 - 1:#018x}" for i in reversed(range(words)))
    yield "//! Written by `tools/fit.py`.\n"
    yield "/// 2/π in fixed point, most significant word first. The first word is the integer part."
    yield f"pub static TWO_OVER_PI: [u64; {words}] = [{values}];"


write("single/fit.rs", constants(24))
write("double/fit.rs", constants(53))
write("double/bessel_fit.rs", bessel())
write("two_over_pi.rs", two_over_pi())
