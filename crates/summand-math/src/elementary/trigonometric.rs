//! `sin`, `cos` and `atan2`.

use std::f64::consts::FRAC_2_PI;

use crate::polynomial::{ByPrecision, Polynomial};
use crate::{Bool, Exponents};

/// `(sin(r) / r - 1) / r²` as a function of `r²`, for `r` up to [`REDUCED_LIMIT`].
const SIN: Polynomial = ByPrecision {
    single: &[-0.16666664, 0.008332703, -0.00019578444],
    double: &[
        -0.16666666666666663,
        0.008333333333330467,
        -0.00019841269836043575,
        2.7557315738586845e-6,
        -2.5051057394492127e-8,
        1.5912864224903485e-10,
    ],
};

/// `(cos(r) - 1) / r²` as a function of `r²`, for `r` up to [`REDUCED_LIMIT`].
const COS: Polynomial = ByPrecision {
    single: &[-0.5, 0.04166665, -0.001388749, 2.4451196e-5],
    double: &[
        -0.5,
        0.04166666666666663,
        -0.0013888888888879136,
        2.480158729244238e-5,
        -2.755731513986505e-7,
        2.0875820392919242e-9,
        -1.1364159788213591e-11,
    ],
};

/// `(atan(t) / t - 1) / t²` as a function of `t²`, for `t` up to a half.
const ATAN: Polynomial = ByPrecision {
    single: &[-0.33333334, 0.19999875, -0.142798, 0.110068806, -0.08235506, 0.04225686],
    double: &[
        -0.3333333333333333,
        0.19999999999999488,
        -0.14285714285599188,
        0.11111111100917376,
        -0.09090908620322523,
        0.07692294712540285,
        -0.06666435677235948,
        0.05879578429582425,
        -0.05240099507994713,
        0.04628024868570153,
        -0.03806653672057366,
        0.025006503566489507,
        -0.009215792047089858,
    ],
};

/// A little over `π / 4`, because the count of quarter turns is itself rounded.
const REDUCED_LIMIT: f64 = 0.8;

/// `π / 2` as a sum. All parts but the last have 11 or 23 bits, so that they multiply exactly by
/// up to 2^13 or 2^30 quarter turns.
const QUARTER_TURN_PARTS: ByPrecision<[f64; 5]> = ByPrecision {
    single: [
        1.5703125,
        0.0004837512969970703,
        7.549533620476723e-8,
        2.5632829192545614e-12,
        6.123233995736766e-17,
    ],
    double: [
        1.570796251296997,
        7.549789415861596e-8,
        5.390302529957765e-15,
        3.2820036682434026e-22,
        -1.2536990206932499e-29,
    ],
};

/// `π / 4` as a sum, whose first part multiplies exactly by a small whole number.
const EIGHTH_TURN_PARTS: ByPrecision<[f64; 2]> = ByPrecision {
    single: [0.7853965759277344, 1.5874697139346157e-6],
    double: [0.7853981633970761, 3.7217737402433116e-13],
};

/// The sine, within 2 ulp for `|x|` up to 1.2e4 in `f32` and 1.6e9 in `f64`.
///
/// Beyond that the angle is off by about an ulp of `x`. So accuracy fades, and none is left by
/// `1 / EPSILON`, but the result stays in `-1..=1`.
pub fn sin<S: Exponents>(x: S) -> S {
    let (quarter_turns, rest) = reduce(x.abs());
    sine_after(quarter_turns, rest) * S::whole(1).copysign(x)
}

/// The cosine, as accurate as [`sin`].
pub fn cos<S: Exponents>(x: S) -> S {
    let (quarter_turns, rest) = reduce(x.abs());
    sine_after(quarter_turns + S::whole(1), rest)
}

/// Splits an angle into whole quarter turns and the rest.
fn reduce<S: Exponents>(x: S) -> (S, S) {
    let quarter_turns = (x * S::literal(FRAC_2_PI)).round_ties_even();
    let [first, second, third, fourth, last] =
        QUARTER_TURN_PARTS.of::<S>().map(|part| quarter_turns * S::literal(part));
    // The first two differences are exact. The next two may round, so their errors are kept.
    let (rest, third_error) = subtract_exactly(x - first - second, third);
    let (rest, fourth_error) = subtract_exactly(rest, fourth);
    let rest = rest + (third_error + fourth_error - last);
    (quarter_turns, rest.clamp(S::literal(-REDUCED_LIMIT), S::literal(REDUCED_LIMIT)))
}

/// `a - b`, and what rounding took from it.
fn subtract_exactly<S: Exponents>(a: S, b: S) -> (S, S) {
    let difference = a - b;
    (difference, (a - difference) - b)
}

/// `sin(quarter_turns * π / 2 + rest)`.
fn sine_after<S: Exponents>(quarter_turns: S, rest: S) -> S {
    let square = rest * rest;
    let sine = rest + rest * (square * SIN.at(square));
    let cosine = S::whole(1) + square * COS.at(square);
    let (half_turns, odd) = halve(quarter_turns);
    let value = odd.select(cosine, sine);
    halve(half_turns).1.select(-value, value)
}

/// Half a whole number, rounded down, and whether the number is odd.
fn halve<S: Exponents>(whole: S) -> (S, S::Bool) {
    let half = whole * S::literal(0.5);
    let floor = half.floor();
    (floor, floor.less(half))
}

/// The angle of the point `(x, y)`, within 2 ulp.
pub fn atan2<S: Exponents>(y: S, x: S) -> S {
    let [zero, one, two, four] = [0, 1, 2, 4].map(S::whole);
    let (across, up) = (x.abs(), y.abs());
    let steep = across.less(up);
    let (short, long) = steep.select((across, up), (up, across));

    // Past a slope of one half, measure from the diagonal. Halving keeps the sum finite.
    let diagonal = long.less(short + short) | short.equal(S::literal(f64::INFINITY));
    let shrink = one.less(long).select(S::literal(0.5), one);
    let (low, high) = (short * shrink, long * shrink);
    let (rise, run) = diagonal.select((low - high, low + high), (short, long));
    // Two zeros or two infinities have no quotient.
    let slope = short.equal(long).select(zero, rise / run);
    let square = slope * slope;
    let rest = slope + slope * (square * ATAN.at(square));

    let eighths = diagonal.select(one, zero);
    let (eighths, rest) = steep.select((two - eighths, -rest), (eighths, rest));
    let leftwards = one.copysign(x).less(zero);
    let (eighths, rest) = leftwards.select((four - eighths, -rest), (eighths, rest));
    let [high, low] = EIGHTH_TURN_PARTS.of::<S>().map(S::literal);
    (eighths * high + (eighths * low + rest)).copysign(y)
}
