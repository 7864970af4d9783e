//! Dual numbers against differences and closed forms.

use fastrand::Rng;
use summand_math::prelude::*;
use summand_math::{Dual, Number, Over};

use crate::sample::{assert_near, between, matrix, rotation};

fn every_function<S: Real>(x: S) -> Vector<S, 24> {
    let y = S::literal(0.4) + x * x;
    Vector([
        x / y - x,
        S::whole(3) % y,
        y.sqrt(),
        x.cbrt(),
        x.exp(),
        y.ln(),
        y.log10(),
        x.sin(),
        x.cos(),
        x.tan(),
        x.asin(),
        x.acos(),
        x.atan(),
        x.atan2(-y),
        x.sinh(),
        x.cosh(),
        x.tanh(),
        y.powf(x),
        x.powf(S::whole(3)),
        y.powi(Number::whole(-5)),
        x.abs(),
        x.min(y - S::whole(1)) + x.max(-x * y),
        y.copysign(x),
        (x * y).fract(),
    ])
}

#[test]
fn first_and_second_derivatives_match_differences() {
    let (rng, h) = (&mut Rng::with_seed(1), 1e-7);
    let slopes = |x: f64| every_function(Dual::variable(x)).map(|f| f.derivative);
    for _ in 0..200 {
        let x = between(rng, -0.9, 0.9);
        let difference = (every_function(x + h) - every_function(x - h)) / (2.0 * h);
        assert_near(slopes(x), difference, 1e-6 * norm(difference));
        let nested = every_function(Dual::variable(Dual::variable(x)));
        let difference = (slopes(x + h) - slopes(x - h)) / (2.0 * h);
        assert_near(nested.map(|f| f.derivative.derivative), difference, 1e-6 * norm(difference));
    }
}

#[test]
fn constants_stay_constant_at_singular_points() {
    let (zero, x) = (Dual::constant(0.0), Dual::variable(0.0));
    assert_eq!(zero.sqrt(), zero);
    assert_eq!(zero.powf(Dual::variable(0.5)), zero);
    assert_eq!(x.powf(zero), Dual::constant(1.0));
    assert_eq!(x.powf(Dual::constant(1.0)), x);
    assert_eq!(x.sqrt().derivative, f64::INFINITY);
}

#[test]
fn a_parameter_enters_any_level_as_a_constant() {
    fn spring<S: Real, T: Over<S>>(stiffness: S, x: T) -> T {
        T::constant(stiffness) * x * x
    }
    assert_eq!(spring(3.0, 2.0), 12.0);
    assert_eq!(spring(3.0, Dual::variable(2.0)), Dual::new(12.0, 12.0));
    assert_eq!(spring(3.0, Dual::variable(Dual::variable(2.0))).derivative.derivative, 6.0);
}

fn along<S: Real, const D: usize>(f: Matrix<S, D>, rate: Matrix<S, D>) -> Matrix<Dual<S>, D> {
    Matrix::from_fn(|i, j| Dual::new(f[(i, j)], rate[(i, j)]))
}

/// `Σ ln(σ)² / 2`, whose gradient is the first of [`isotropic_functions`].
fn hencky_energy<S: Real, const D: usize>(f: Matrix<S, D>) -> S {
    norm_squared(ln(svd(f).1)) * S::literal(0.5)
}

fn isotropic_functions<S: Real, const D: usize>(f: Matrix<S, D>) -> [Matrix<S, D>; 4] {
    let ((u, sigma, v), (r, s), (values, q)) = (svd(f), polar(f), sym_eigen(f));
    [u * diag(sigma.map(|x| x.ln() / x)) * v.t(), r, s, q * diag(exp(values)) * q.t()]
}

fn check_decompositions<const D: usize>() {
    let (rng, h) = (&mut Rng::with_seed(2), 1e-5);
    for round in 0..300 {
        let stretches =
            Vector::from_fn(|_| [1.0, 1.0, 1.5, between(rng, 0.5, 2.0)][rng.usize(..4)]);
        let axes = rotation::<D>(rng);
        let f = match round {
            0 => Matrix::identity(),
            _ => axes * diag(stretches) * if rng.bool() { axes.t() } else { rotation(rng) },
        };
        let (rate, other) = (matrix(rng), matrix(rng));
        let [ahead, behind] = [h, -h].map(|h| isotropic_functions(f + h * rate));
        let duals = isotropic_functions(along(f, rate));
        for (k, dual) in duals.into_iter().enumerate() {
            assert_near(dual.map(|x| x.value), isotropic_functions(f)[k], 1e-13);
            assert_near(dual.map(|x| x.derivative), (ahead[k] - behind[k]) / (2.0 * h), 1e-7);
        }

        let twice = along(along(f, rate), other.map(Dual::constant));
        let curvature = hencky_energy(twice).derivative.derivative;
        let expected = ddot(duals[0].map(|x| x.derivative), other);
        assert_near(vec1(curvature), vec1(expected), 1e-9);

        let spin = |f| polar(along(f, other)).0.map(|x| x.derivative);
        let expected = (spin(f + h * rate) - spin(f - h * rate)) / (2.0 * h);
        assert_near(polar(twice).0.map(|x| x.derivative.derivative), expected, 1e-7);
    }
}

#[test]
fn decompositions_differentiate_even_where_values_coincide() {
    check_decompositions::<1>();
    check_decompositions::<2>();
    check_decompositions::<3>();
}
