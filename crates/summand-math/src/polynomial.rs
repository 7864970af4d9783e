//! Polynomials whose degree follows the precision.

use crate::{HostReal, Real};

/// One constant for `f32` and another for `f64`.
pub(crate) struct ByPrecision<T> {
    pub single: T,
    pub double: T,
}

impl<T: Copy> ByPrecision<T> {
    pub fn of<S: Real>(&self) -> T {
        if S::Host::BITS == 32 { self.single } else { self.double }
    }
}

/// Coefficients from the constant term up. Each set interpolates at Chebyshev nodes the function
/// that its comment names.
pub(crate) type Polynomial = ByPrecision<&'static [f64]>;

impl Polynomial {
    /// Evaluates by Horner's rule.
    pub fn at<S: Real>(&self, x: S) -> S {
        let coefficients = self.of::<S>().iter().rev().map(|&coefficient| S::literal(coefficient));
        coefficients.reduce(|sum, coefficient| sum * x + coefficient).expect("a constant term")
    }
}
