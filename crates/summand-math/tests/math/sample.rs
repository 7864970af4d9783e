//! Seeded random inputs.

use fastrand::Rng;
use summand_math::prelude::*;

pub fn between(rng: &mut Rng, low: f64, high: f64) -> f64 {
    low + (high - low) * rng.f64()
}

pub fn either_sign(rng: &mut Rng, size: f64) -> f64 {
    if rng.bool() { size } else { -size }
}

pub fn vector<const D: usize>(rng: &mut Rng) -> Vector<f64, D> {
    Vector::from_fn(|_| between(rng, -1.0, 1.0))
}

pub fn matrix<const D: usize>(rng: &mut Rng) -> Matrix<f64, D> {
    Matrix::from_fn(|_, _| between(rng, -1.0, 1.0))
}

/// A product of turns in the coordinate planes, some of them tiny, right angles or absent.
pub fn rotation<const D: usize>(rng: &mut Rng) -> Matrix<f64, D> {
    let mut product = Matrix::identity();
    for (i, j) in [(0, 1), (1, 2), (0, 1)].into_iter().filter(|&(_, j)| j < D) {
        let (sin, cos) = match rng.u8(..8) {
            0 => (0.0, 1.0),
            1 => (1.0, 0.0),
            2 => 10_f64.powf(between(rng, -25.0, 0.0)).sin_cos(),
            _ => between(rng, -3.2, 3.2).sin_cos(),
        };
        let mut turn = Matrix::<f64, D>::identity();
        (turn[(i, i)], turn[(i, j)], turn[(j, i)], turn[(j, j)]) = (cos, -sin, sin, cos);
        product *= turn;
    }
    product
}

#[track_caller]
pub fn assert_near<T>(found: T, expected: T, tolerance: f64)
where
    T: summand_math::Tensor<Scalar = f64> + std::fmt::Debug,
{
    let error = norm(summand_math::ops::sub(found, expected));
    assert!(error <= tolerance, "{found:?} is {error:e} from {expected:?}");
}
