//! Provided methods and elementwise functions against `std`.

use fastrand::Rng;
use summand_math::prelude::*;
use summand_math::{Number, ops};

use crate::probe::Probe;
use crate::sample::{between, either_sign};

#[test]
fn provided_methods_match_std() {
    type Pair = (fn(f64) -> f64, fn(f64) -> f64);
    let pairs: [Pair; 12] = [
        (tan, f64::tan),
        (asin, f64::asin),
        (acos, f64::acos),
        (atan, f64::atan),
        (sinh, f64::sinh),
        (cosh, f64::cosh),
        (cbrt, f64::cbrt),
        (log10, f64::log10),
        (round, f64::round),
        (Real::log2, f64::log2),
        (Real::signum, f64::signum),
        (Real::fract, f64::fract),
    ];
    let rng = &mut Rng::with_seed(3);
    let mut sizes = vec![0.0, 0.5_f64.next_down(), 0.5, 1.0, 2.5, 1e300, f64::INFINITY, f64::NAN];
    sizes.extend((0..2000).map(|_| 10_f64.powf(between(rng, -9.0, 2.5))));
    for size in sizes {
        let x = either_sign(rng, size);
        for (k, (ours, theirs)) in pairs.into_iter().enumerate() {
            let (found, expected) = (ours(x), theirs(x));
            let close = (found - expected).abs() <= 4.0 * f64::EPSILON * expected.abs();
            let same = found == expected || found.is_nan() && expected.is_nan();
            assert!(close || same, "function {k} at {x} is {found}, not {expected}");
        }
    }
}

#[test]
fn whole_powers_agree_unrolled_and_looped() {
    for n in (-40..40).chain([i32::MIN, i32::MAX]) {
        let (unrolled, expected) = (powi(-1.1, n), (-1.1_f64).powf(n.into()));
        assert!(unrolled == expected || (unrolled / expected - 1.0).abs() < 1e-14, "{n}");
        assert_eq!(powi(Probe::new(-1.1), Probe::new(n)).value, unrolled);
    }
}

#[test]
fn vectors_go_component_by_component() {
    let v = vec3(-2.0_f64, 0.0, 9.0);
    assert_eq!(sqrt(abs(v)).z, 3.0);
    assert_eq!(sign(v), vec3(-1.0, 0.0, 1.0));
    assert_eq!(clamp(v, -1.0, vec3(5.0, -0.5, 4.0)), vec3(-1.0, -0.5, 4.0));
    assert_eq!(min(vec2(3, -3), 0), vec2(0, -3));
    assert!(is_finite(v) && !is_finite(v / 0.0));
    assert!(Real::is_nan(max(f64::NAN, 1.0)) && Real::is_nan(sign(f32::NAN)));
}

#[test]
fn run_time_subscripts_match_known_ones() {
    let a = Matrix::<i32, 2, 3>::from_fn(|i, j| (10 * i + j) as i32);
    for (i, j) in (0..2).flat_map(|i| (0..3).map(move |j| (i, j))) {
        let hidden = (Probe::new(i), Probe::new(j));
        assert_eq!(ops::index(a, hidden), 10 * i + j);
        assert_eq!(ops::with_index(a, hidden, -1), ops::with_index(a, (i, j), -1));
    }
    let sum = ops::for_range(Probe::new(1), Probe::new(5), Probe::whole(0), |k, sum| sum + k);
    assert_eq!(sum.value, 10);
}

#[test]
#[should_panic(expected = "index out of range")]
fn a_run_time_subscript_is_checked() {
    ops::with_index([1.0, 2.0], Probe::new(2), 0.0);
}
