//! Decompositions multiply back to their input, for every kind of input.

use fastrand::Rng;
use summand_math::HostReal;
use summand_math::prelude::*;

use crate::probe::{Host, Probe};
use crate::sample::{between, either_sign, matrix, rotation};

const SAMPLES: usize = 20_000;

/// The bound on every error, in units of `EPSILON`: for each entry of a product of factors against
/// the input's norm, and for each entry of `QᵀQ - I`.
const TOLERANCE: f64 = 8.0;

/// Values that are equal, nearly equal, far apart, zero or negative, along arbitrary axes.
fn awkward<const D: usize>(rng: &mut Rng, symmetric: bool) -> Matrix<f64, D> {
    let mut previous = 1.0;
    let values = Vector::from_fn(|i| {
        let small = 10_f64.powf(between(rng, -18.0, 0.0));
        previous *= match rng.u8(..6) {
            _ if i == 0 => 1.0,
            0 => 0.0,
            1 => 1.0,
            2 => 1.0 - small,
            3 => small,
            4 => between(rng, 0.95, 1.05),
            _ => rng.f64(),
        };
        either_sign(rng, previous)
    });
    let left = rotation(rng);
    match rng.u8(..8) {
        0 => matrix(rng),
        1 => Matrix::from_fn(|_, _| rng.i8(-1..=1).into()),
        2 => Matrix::identity() + matrix(rng) * 10_f64.powf(between(rng, -40.0, 0.0)),
        _ => left * diag(values) * if symmetric { left.t() } else { rotation(rng) },
    }
}

/// A power of two, so that the checks can undo it exactly.
fn scale<H: HostReal>(rng: &mut Rng) -> f64 {
    let most = if H::BITS == 32 { 125 } else { 1021 };
    2_f64.powi([0, most, -most + 4, rng.i32(-most + 4..most)][rng.usize(..4)])
}

fn wide<H: HostReal, const R: usize, const C: usize>(a: Matrix<H, R, C>) -> Matrix<f64, R, C> {
    a.map(Into::into)
}

#[track_caller]
fn assert_close<H: HostReal, const D: usize>(found: Matrix<f64, D>, to: Matrix<f64, D>, size: f64) {
    let worst = (found - to).map(f64::abs).max_element();
    let close = is_finite(found) && worst <= TOLERANCE * H::EPSILON * size;
    assert!(close, "{found:?} is {} epsilons from {to:?}", worst / size / H::EPSILON);
}

#[track_caller]
fn assert_rotation<H: HostReal, const D: usize>(q: Matrix<H, D>) {
    assert_close::<H, D>(wide(q).t() * wide(q), Matrix::identity(), 1.0);
    assert!(det(wide(q)) > 0.0, "{q:?} is a reflection");
}

/// Runs the checks in the arithmetic of `S`, which `unwrap` turns back into host numbers.
fn check<S: Real, const D: usize>(unwrap: fn(S) -> S::Host) {
    let mut rng = Rng::with_seed(D as u64);
    let out = |a: Matrix<S, D>| a.map(unwrap);
    for _ in 0..SAMPLES {
        let scale = scale::<S::Host>(&mut rng);
        let unscaled = |a: Matrix<S, D>| wide(out(a)) / scale;
        let unscaled_values = |values: Vector<S, D>| unscaled(diag(values)).diagonal();

        let f = (awkward(&mut rng, false) * scale).map(S::literal);
        let a = (sym(awkward(&mut rng, true)) * scale).map(S::literal);
        let denormal = |a| wide(out(a)).map(f64::abs).max_element() < S::Host::MIN_POSITIVE;
        if denormal(f) || denormal(a) {
            continue;
        }
        let size = norm(unscaled(f));

        let (u, sigma, v) = svd(f);
        let (u, sigma, v) = (out(u), unscaled_values(sigma), out(v));
        assert_rotation(u);
        assert_rotation(v);
        assert!(sigma.0.is_sorted_by(|a, b| *a >= b.abs()), "{sigma:?}");
        assert_close::<S::Host, D>(wide(u) * diag(sigma) * wide(v).t(), unscaled(f), size);

        let (r, s) = polar(f);
        let (r, s) = (out(r), unscaled(s));
        assert_rotation(r);
        assert_eq!(s, s.t());
        assert_close::<S::Host, D>(wide(r) * s, unscaled(f), size);
        assert_close::<S::Host, D>(s, wide(v) * diag(sigma) * wide(v).t(), size);

        let (values, q) = sym_eigen(a);
        let (values, q) = (unscaled_values(values), out(q));
        assert_rotation(q);
        assert!(values.0.is_sorted_by(|a, b| a >= b), "{values:?}");
        let product = wide(q) * diag(values) * wide(q).t();
        assert_close::<S::Host, D>(product, unscaled(a), norm(unscaled(a)));
    }
}

fn check_fused_and_not<H: HostReal + Host, const D: usize>() {
    check::<H, D>(|x| x);
    check::<Probe<H>, D>(|x| x.value);
}

#[test]
fn single_precision() {
    check_fused_and_not::<f32, 1>();
    check_fused_and_not::<f32, 2>();
    check_fused_and_not::<f32, 3>();
}

#[test]
fn double_precision() {
    check_fused_and_not::<f64, 1>();
    check_fused_and_not::<f64, 2>();
    check_fused_and_not::<f64, 3>();
}

fn check_special_matrices<H: HostReal, const D: usize>() {
    let (identity, ones) = (Matrix::<H, D>::identity(), Vector::splat(H::whole(1)));
    assert_eq!(svd(identity), (identity, ones, identity));
    assert_eq!(polar(identity), (identity, identity));
    assert_eq!(sym_eigen(identity), (ones, identity));

    assert_eq!(svd(Matrix::zero()), (identity, Vector::zero(), identity));
    assert_eq!(polar(Matrix::zero()), (identity, Matrix::zero()));
    assert_eq!(sym_eigen(Matrix::zero()), (Vector::zero(), identity));

    let (u, sigma, v) = svd(Matrix::<H, D>::splat(H::literal(-0.9 * H::MIN_POSITIVE)));
    assert_eq!(sigma, Vector::zero());
    assert_rotation(u);
    assert_rotation(v);

    for wild in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        for place in 0..D * D {
            for mut f in [Matrix::zero(), identity] {
                f[(place / D, place % D)] = H::literal(wild);
                let ((u, sigma, v), (r, s), (values, q)) = (svd(f), polar(f), sym_eigen(f));
                let entries =
                    [u, v, r, s, q].into_iter().flat_map(|a| a.0).chain([sigma.0, values.0]);
                assert!(entries.flatten().all(H::is_nan), "{f:?}");
            }
        }
    }
}

#[test]
fn identity_and_zero_are_exact_and_wild_input_gives_nan() {
    check_special_matrices::<f32, 1>();
    check_special_matrices::<f32, 2>();
    check_special_matrices::<f32, 3>();
    check_special_matrices::<f64, 1>();
    check_special_matrices::<f64, 2>();
    check_special_matrices::<f64, 3>();
}
