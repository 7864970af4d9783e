//! Products of tensors, and norms.

use super::total;
use crate::{Number, Real, Tensor, Vec2, Vec3, Vector, ops};

/// The sum over all indices of `a * b`.
pub(crate) fn contract<T: Tensor>(a: T, b: T) -> T::Scalar {
    total(a.components().iter().zip(b.components()).map(|(&a, &b)| a.times(b)))
}

/// The dot product `a · b`.
pub fn dot<S: Number, const D: usize>(a: Vector<S, D>, b: Vector<S, D>) -> S {
    contract(a, b)
}

/// The cross product `a × b`.
pub fn cross<S: Number>(a: Vec3<S>, b: Vec3<S>) -> Vec3<S> {
    Vector([(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i].times(b[j]).minus(a[j].times(b[i]))))
}

/// The component of `a × b` out of the plane.
pub fn cross2<S: Number>(a: Vec2<S>, b: Vec2<S>) -> S {
    a.x.times(b.y).minus(a.y.times(b.x))
}

/// A quarter turn anticlockwise: `(-y, x)`.
pub fn perp<S: Number>(a: Vec2<S>) -> Vec2<S> {
    Vector([a.y.negated(), a.x])
}

/// The product component by component.
pub fn hadamard<T: Tensor>(a: T, b: T) -> T {
    a.zip_components(b, Number::times)
}

/// The sum of the squares of the components.
pub fn norm_squared<T: Tensor>(a: T) -> T::Scalar {
    contract(a, a)
}

/// The length of a vector, or the Frobenius norm of a matrix.
pub fn norm<T: Tensor<Scalar: Real>>(a: T) -> T::Scalar {
    norm_squared(a).sqrt()
}

/// Divides by the norm. Zero gives NaN.
pub fn normalize<T: Tensor<Scalar: Real>>(a: T) -> T {
    ops::div(a, norm(a))
}
