//! `exp`, `ln`, and the functions made from them.

use std::f64::consts::{LN_2, LOG2_E, SQRT_2};

use crate::polynomial::{ByPrecision, Polynomial};
use crate::{Bool, Exponents};

/// `(exp(r) - 1 - r) / r²` on `-0.35..0.35`.
const EXP: Polynomial = ByPrecision {
    single: &[0.5, 0.16666573, 0.04166655, 0.008363767, 0.0013926919],
    double: &[
        0.5,
        0.1666666666666667,
        0.04166666666666667,
        0.008333333333325551,
        0.0013888888888883332,
        0.00019841269876840357,
        2.480158732699005e-5,
        2.755725286336732e-6,
        2.755727183153613e-7,
        2.5106262550879078e-8,
        2.0915433598076003e-9,
    ],
};

/// `(2 atanh(s) / s - 2) / s²` as a function of `s²` on `0..0.0295`.
const LN: Polynomial = ByPrecision {
    single: &[0.66666687, 0.39988732, 0.29582158],
    double: &[
        0.666666666666667,
        0.3999999999989819,
        0.28571428626570206,
        0.2222221103781659,
        0.18182896183483085,
        0.15331487235865734,
        0.14619343453512615,
    ],
};

/// `(tanh(x) / x - 1) / x²` as a function of `x²`, for `x` up to [`TANH_SERIES_LIMIT`].
const TANH: Polynomial = ByPrecision {
    single: &[-0.33333328, 0.1333277, -0.053850908, 0.02099718, -0.006096714],
    double: &[
        -0.3333333333333333,
        0.13333333333333042,
        -0.05396825396789699,
        0.021869488519008305,
        -0.008863235103240878,
        0.0035921217511549622,
        -0.0014557754120478055,
        0.0005896606577757043,
        -0.0002375906496055562,
        9.257116129556769e-5,
        -3.12011014257974e-5,
        6.485163482793113e-6,
    ],
};

const TANH_SERIES_LIMIT: f64 = 0.625;

/// `ln 2` as a sum, whose first part is short enough to multiply exactly by any exponent.
const LN_2_PARTS: ByPrecision<[f64; 2]> = ByPrecision {
    single: [0.693145751953125, 1.4286068203094173e-6],
    double: [0.693147180559663, 2.8235290563031577e-13],
};

/// Beyond this, `exp` is zero or infinite.
const EXP_LIMIT: ByPrecision<f64> = ByPrecision { single: 105.0, double: 746.0 };

/// Shifting by this many binary places brings the ends of the range among the normal numbers.
const SHIFT: i32 = 64;

/// `e^x`, within 2 ulp.
pub fn exp<S: Exponents>(x: S) -> S {
    let limit = EXP_LIMIT.of::<S>();
    let x = x.clamp(S::literal(-limit), S::literal(limit));
    let doublings = (x * S::literal(LOG2_E)).round_ties_even();
    let [high, low] = LN_2_PARTS.of::<S>().map(S::literal);
    scaled_exp(x - doublings * high - doublings * low, doublings)
}

/// `e^rest * 2^doublings`, where `|rest| < 0.35`.
fn scaled_exp<S: Exponents>(rest: S, doublings: S) -> S {
    let one = S::whole(1);
    let near_one = (EXP.at(rest) * rest + one) * rest + one;
    // Two factors, because the whole power may be no normal number.
    let shift = S::whole(SHIFT.into()).copysign(doublings);
    near_one * (doublings - shift).power_of_two() * shift.power_of_two()
}

/// The natural logarithm, within 2 ulp.
pub fn ln<S: Exponents>(x: S) -> S {
    let (exponent, rest) = split_ln(x);
    with_limits_of_ln(x, exponent * S::literal(LN_2) + rest)
}

/// `ln(x)` as `exponent * ln 2 + rest`, with `|rest| < 0.35`, for a finite positive `x`.
fn split_ln<S: Exponents>(x: S) -> (S, S) {
    let (one, shift) = (S::whole(1), i64::from(SHIFT));
    let shift = x.less(one).select(S::whole(shift), S::whole(-shift));
    let normal = x * shift.power_of_two();
    let exponent = (normal * S::literal(SQRT_2)).exponent();
    let excess = normal * (-exponent).power_of_two() - one;
    // ln(1 + f) = 2 atanh(s) with s = f / (2 + f). As 2s = f - s f, the exact f can lead.
    let s = excess / (S::whole(2) + excess);
    let square = s * s;
    (exponent - shift, excess - s * (excess - square * LN.at(square)))
}

/// Replaces `logarithm` where `x` is not finite and positive.
fn with_limits_of_ln<S: Exponents>(x: S, logarithm: S) -> S {
    let zero = S::whole(0);
    let not_positive = x.equal(zero).select(S::literal(f64::NEG_INFINITY), S::literal(f64::NAN));
    x.less_or_equal(zero)
        .select(not_positive, x.less(S::literal(f64::INFINITY)).select(logarithm, x))
}

/// `x^y`, within `2 + |y|` ulp for any `x`. Powers of two to whole powers are exact.
pub fn powf<S: Exponents>(x: S, y: S) -> S {
    let (zero, one) = (S::whole(0), S::whole(1));
    let magnitude =
        (y.equal(zero) | x.abs().equal(one)).select(one, power_of_magnitude(x.abs(), y));
    let whole = y.floor().equal(y);
    let half = y * S::literal(0.5);
    let odd = whole & half.floor().less(half);
    let complex = x.less(zero) & x.is_finite() & !whole;
    complex.select(S::literal(f64::NAN), odd.select(magnitude.copysign(x), magnitude))
}

fn power_of_magnitude<S: Exponents>(x: S, y: S) -> S {
    let (ln_2, limit) = (S::literal(LN_2), S::literal(EXP_LIMIT.of::<S>()));
    let (exponent, rest) = split_ln(x);
    let logarithm = y * with_limits_of_ln(x, exponent * ln_2 + rest);
    let doublings = (logarithm.clamp(-limit, limit) * S::literal(LOG2_E)).round_ties_even();
    // A short `y` times the exponent is exact, so the error does not grow with the size of `x`.
    let short = (y * S::whole(256)).round_ties_even() * S::literal(1.0 / 256.0);
    let rest = ((short * exponent - doublings) + (y - short) * exponent) * ln_2 + y * rest;
    // Out of range, any small number will do, as long as NaN survives.
    let saturated = logarithm.clamp(S::literal(-0.25), S::literal(0.25));
    scaled_exp(logarithm.abs().less(limit).select(rest, saturated), doublings)
}

/// The hyperbolic tangent, within 2 ulp.
pub fn tanh<S: Exponents>(x: S) -> S {
    let (one, size, square) = (S::whole(1), x.abs(), x * x);
    let near_zero = size + size * (square * TANH.at(square));
    let elsewhere = one - S::whole(2) / (exp(size + size) + one);
    size.less(S::literal(TANH_SERIES_LIMIT)).select(near_zero, elsewhere).copysign(x)
}
