//! Decompositions and elementary functions give in kernels what they give on the host.

use summand::Result;
use summand::prelude::*;
use summand_tests::{assert_close, on_every_device};

#[fields]
#[derive(Debug)]
struct Factors<S: Real, const D: usize> {
    F: Matrix<S, D>,
    singular_values: Vector<S, D>,
    eigenvalues: Vector<S, D>,
    /// `F` from its SVD and from its polar form, and `sym(F)` from its eigenvectors.
    products: [Matrix<S, D>; 3],
    /// `Q Qᵀ det Q` for each factor `Q` that must be a rotation.
    identities: [Matrix<S, D>; 4],
}

#[func]
fn gram<S: Real, const D: usize>(Q: Matrix<S, D>) -> Matrix<S, D> {
    Q * Q.t() * det(Q)
}

#[func]
fn factor<S: Real, const D: usize>(F: Matrix<S, D>) -> Factors<S, D> {
    let (U, σ, V) = svd(F);
    let (R, stretch) = polar(F);
    let (λ, Q) = sym_eigen(F);
    Factors {
        F,
        singular_values: σ,
        eigenvalues: λ,
        products: [U * diag(σ) * V.t(), R * sym(stretch), Q * diag(λ) * Q.t()],
        identities: [gram(U), gram(V), gram(R), gram(Q)],
    }
}

#[fields]
struct Case<S: Real, const D: usize> {
    factors: Factors<S, D>,
}

fn check_decompositions<T: Float, const D: usize>(device: &Device, tolerance: f64) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let identity = Matrix::<f64, D>::identity();
    let rank_one = Matrix::from_fn(|row, column| ((row + 1) * (column + 2)) as f64 / 8.0);
    let mut matrices =
        vec![identity, -identity, Matrix::zero(), rank_one, identity + 1e-6 * rank_one];
    matrices.extend((0..40).map(|_| Matrix::from_fn(|_, _| 2.0 * random.f64() - 1.0)));
    let matrices = Vec::from_iter(matrices.iter().map(|F| F.map(T::literal)));

    let blank = |&F| Case { factors: Factors { F, ..factor(Matrix::zero()) } };
    let mut cases = Particles::new(device, matrices.iter().map(blank))?;
    each!(cases => p, { factors[p] = factor(factors[p].F); })?;
    let exact =
        |&F| Factors { products: [F, F, sym(F)], identities: [Matrix::identity(); 4], ..factor(F) };
    assert_close(
        &cases.get(|p| p.factors)?,
        &Vec::from_iter(matrices.iter().map(exact)),
        tolerance,
    );
    Ok(())
}

#[test]
fn decompositions_match_the_host_and_multiply_back() {
    on_every_device(|device| {
        check_decompositions::<f32, 2>(device, 1e-5)?;
        check_decompositions::<f32, 3>(device, 1e-5)?;
        check_decompositions::<f64, 2>(device, 1e-13)?;
        check_decompositions::<f64, 3>(device, 1e-13)
    });
}

#[fields]
struct Evaluation<S: Real> {
    argument: S,
    results: [S; 20],
}

#[rustfmt::skip]
#[func]
fn in_summand<S: Real>(x: S) -> [S; 20] {
    [
        sqrt(x), cbrt(x), exp(x), ln(x), log10(x), pow(x, 1.5), powi(x, -3), sin(x), cos(x), tan(x),
        asin(x), acos(x), atan(x), atan2(x, -0.5), sinh(x), cosh(x), tanh(x), floor(x), ceil(x), abs(x),
    ]
}

#[rustfmt::skip]
fn in_std(x: f64) -> [f64; 20] {
    [
        x.sqrt(), x.cbrt(), x.exp(), x.ln(), x.log10(), x.powf(1.5), x.powi(-3), x.sin(), x.cos(), x.tan(),
        x.asin(), x.acos(), x.atan(), x.atan2(-0.5), x.sinh(), x.cosh(), x.tanh(), x.floor(), x.ceil(), x.abs(),
    ]
}

fn check_elementary<T: Float>(device: &Device, tolerance: f64) -> Result<()> {
    let sizes =
        [0.0, 1e-9, 1e-3, 0.3, 0.5, 0.99, 1.0, 1.5, 3.0, 10.0, 80.0, 1e3, f64::INFINITY, f64::NAN];
    let arguments = sizes.into_iter().flat_map(|size| [size, -size]).map(T::literal);
    let blank = |argument| Evaluation { argument, results: [argument; 20] };
    let mut evaluations = Particles::new(device, arguments.map(blank))?;
    each!(evaluations => p, { results[p] = in_summand(argument[p]); })?;
    for Evaluation { argument, results } in evaluations.to_vec()? {
        let x: f64 = argument.into();
        for (function, (found, expected)) in results.into_iter().zip(in_std(x)).enumerate() {
            let (found, expected): (f64, f64) = (found.into(), T::literal(expected).into());
            let agrees = found == expected
                || (found.is_nan() && expected.is_nan())
                || (found / expected - 1.0).abs() <= tolerance;
            assert!(agrees, "function {function} of {x} is {found}, not {expected}");
        }
    }
    Ok(())
}

#[test]
fn elementary_functions_match_the_standard_library() {
    on_every_device(|device| {
        check_elementary::<f32>(device, 8.0 * f64::from(f32::EPSILON))?;
        check_elementary::<f64>(device, 8.0 * f64::EPSILON)
    });
}
