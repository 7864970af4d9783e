//! The inline transcendental functions against `std`, fused and unfused.

use std::f64::consts::FRAC_PI_2;

use fastrand::Rng;
use summand_math::{HostReal, elementary};

use crate::probe::{Host, Probe};
use crate::sample::{between, either_sign};

const SAMPLES: usize = 30_000;

/// One function, as `std` has it in `f64` and as we have it in both kinds of arithmetic.
struct Function<H> {
    name: &'static str,
    exact: fn(f64, f64) -> f64,
    plain: fn(H, H) -> H,
    fused: fn(Probe<H>, Probe<H>) -> Probe<H>,
}

macro_rules! function {
    ($name:ident($x:ident $(, $y:ident)?)) => {
        Function::<H> {
            name: stringify!($name),
            exact: |$x, function!(@second $($y)?)| f64::$name($x $(, $y)?),
            plain: |$x, function!(@second $($y)?)| elementary::$name($x $(, $y)?),
            fused: |$x, function!(@second $($y)?)| elementary::$name($x $(, $y)?),
        }
    };
    (@second) => { _ };
    (@second $y:ident) => { $y };
}

impl<H: HostReal + Host> Function<H> {
    fn check(&self, x: f64, y: f64, ulps: f64) {
        let (x, y) = (H::literal(x), H::literal(y));
        let exact = (self.exact)(x.into(), y.into());
        let rounded: f64 = H::literal(exact).into();
        for found in [(self.plain)(x, y), (self.fused)(Probe::new(x), Probe::new(y)).value] {
            let found: f64 = found.into();
            let binade = f64::from_bits(exact.to_bits() & f64::INFINITY.to_bits());
            let error = (found - exact).abs() / (binade.max(H::MIN_POSITIVE) * H::EPSILON);
            let right = if rounded.is_nan() {
                found.is_nan()
            } else {
                (found == rounded || error <= ulps) && found.signum() == rounded.signum()
            };
            assert!(right, "{}({x:?}, {y:?}) is {found:e}, {error} ulp from {exact:e}", self.name);
        }
    }
}

/// Any magnitude that `H` has, denormal ones too, evenly in the exponent.
fn any_size<H: HostReal>(rng: &mut Rng) -> f64 {
    let (least, most) = if H::BITS == 32 { (-149.0, 128.0) } else { (-1074.0, 1024.0) };
    between(rng, least, most).exp2()
}

fn check_accuracy<H: HostReal + Host>() {
    let rng = &mut Rng::with_seed(7);
    let (exp_range, angle_range) = if H::BITS == 32 { (110.0, 1.2e4) } else { (750.0, 1.6e9) };
    for _ in 0..SAMPLES {
        let [size, other_size] = [(); 2].map(|()| any_size::<H>(rng));
        let (any, other) = (either_sign(rng, size), either_sign(rng, other_size));
        let (x, y) = (between(rng, -4.0, 4.0), between(rng, -4.0, 4.0));
        for x in [x, any, between(rng, -exp_range, exp_range)] {
            function!(exp(x)).check(x, 0.0, 2.0);
            function!(tanh(x)).check(x, 0.0, 2.0);
        }
        for x in [x.abs(), any, 1.0 + 1e-4 * x] {
            function!(ln(x)).check(x, 0.0, 2.0);
        }
        let angle = between(rng, -angle_range, angle_range);
        for x in [x, angle, any % angle_range, (angle / FRAC_PI_2).trunc() * FRAC_PI_2] {
            function!(sin(x)).check(x, 0.0, 2.0);
            function!(cos(x)).check(x, 0.0, 2.0);
        }
        let huge = H::literal(any);
        assert!(elementary::sin(huge).abs().max(elementary::cos(huge).abs()) <= H::whole(1));
        for (y, x) in [(y, x), (any, other), (any * (y / 4.0), any)] {
            function!(atan2(y, x)).check(y, x, 2.0);
        }
        for (x, y) in [(x.abs(), y), (size, y), (x, (4.0 * y).round()), (x.abs(), 60.0 * y)] {
            function!(powf(x, y)).check(x, y, 2.0 + y.abs());
        }
    }
}

#[test]
fn single_precision() {
    check_accuracy::<f32>();
}

#[test]
fn double_precision() {
    check_accuracy::<f64>();
}

fn check_special_cases<H: HostReal + Host>() {
    let greatest = if H::BITS == 32 { f32::MAX.into() } else { f64::MAX };
    let (least, denormal) = (H::MIN_POSITIVE, H::MIN_POSITIVE * H::EPSILON);
    let sizes = [0.0, denormal, least, 0.5, 1.0, 2.0, 3.0, 1e9, greatest, f64::INFINITY, f64::NAN];
    let values = || sizes.into_iter().flat_map(|size| [size, -size]);
    for x in values() {
        for function in [function!(exp(x)), function!(ln(x)), function!(tanh(x))] {
            function.check(x, 0.0, 2.0);
        }
        if x.abs() < 1e4 || !x.is_finite() {
            function!(sin(x)).check(x, 0.0, 2.0);
            function!(cos(x)).check(x, 0.0, 2.0);
        } else {
            assert!(elementary::sin(H::literal(x)).abs() <= H::whole(1));
        }
        for y in values() {
            function!(atan2(y, x)).check(y, x, 2.0);
            function!(powf(x, y)).check(x, y, 2.0);
        }
    }
    function!(exp(x)).check(0.0, 0.0, 0.0);
    function!(ln(x)).check(1.0, 0.0, 0.0);
    function!(cos(x)).check(0.0, 0.0, 0.0);
    for y in -20..20 {
        function!(powf(x, y)).check(-4.0, y.into(), 0.0);
    }
}

#[test]
fn special_cases_follow_std() {
    check_special_cases::<f32>();
    check_special_cases::<f64>();
}
