//! Products of tensors, and norms.

use super::total;
use crate::ops::{self, Op};
use crate::{Matrix, Number, Real, Tensor, Tensor4, Vec2, Vec3, Vector};

/// The sum over all indices of `a * b`.
fn contract<T: Tensor>(a: T, b: T) -> T::Scalar {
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

/// The pairs that have an [`outer`] product.
#[diagnostic::on_unimplemented(
    message = "there is no outer product of a `{L}` and a `{R}`",
    note = "`outer` takes two vectors, or two square matrices of one size"
)]
pub trait Outer<L, R> {
    /// The product, whose rank is the sum of the two ranks.
    type Output;

    /// `left ⊗ right`.
    fn outer(left: L, right: R) -> Self::Output;
}

/// The outer product `a ⊗ b` of two vectors or two matrices.
pub fn outer<L, R>(a: L, b: R) -> <Op as Outer<L, R>>::Output
where
    Op: Outer<L, R>,
{
    Op::outer(a, b)
}

#[diagnostic::do_not_recommend]
impl<S: Number, const R: usize, const C: usize> Outer<Vector<S, R>, Vector<S, C>> for Op {
    type Output = Matrix<S, R, C>;

    fn outer(a: Vector<S, R>, b: Vector<S, C>) -> Self::Output {
        Matrix::from_fn(|i, j| a[i].times(b[j]))
    }
}

#[diagnostic::do_not_recommend]
impl<S: Number, const D: usize> Outer<Matrix<S, D>, Matrix<S, D>> for Op {
    type Output = Tensor4<S, D>;

    fn outer(a: Matrix<S, D>, b: Matrix<S, D>) -> Self::Output {
        Tensor4::from_fn(|i, j, k, l| a[(i, j)].times(b[(k, l)]))
    }
}

/// The pairs that have a double dot product, [`ddot`].
#[diagnostic::on_unimplemented(
    message = "there is no double dot product of a `{L}` and a `{R}`",
    note = "`ddot` takes matrices and tensors of rank 4; for two vectors, use `dot`"
)]
pub trait DoubleDot<L, R> {
    /// The product, whose rank is four less than the sum of the two ranks.
    type Output;

    /// `left : right`.
    fn ddot(left: L, right: R) -> Self::Output;
}

/// `a : b`, which sums the last two indices of `a` against the first two of `b`, in that order.
pub fn ddot<L, R>(a: L, b: R) -> <Op as DoubleDot<L, R>>::Output
where
    Op: DoubleDot<L, R>,
{
    Op::ddot(a, b)
}

#[diagnostic::do_not_recommend]
impl<S: Number, const R: usize, const C: usize> DoubleDot<Matrix<S, R, C>, Matrix<S, R, C>> for Op {
    type Output = S;

    fn ddot(a: Matrix<S, R, C>, b: Matrix<S, R, C>) -> S {
        contract(a, b)
    }
}

#[diagnostic::do_not_recommend]
impl<S: Number, const D: usize> DoubleDot<Tensor4<S, D>, Matrix<S, D>> for Op {
    type Output = Matrix<S, D>;

    fn ddot(a: Tensor4<S, D>, b: Matrix<S, D>) -> Self::Output {
        Matrix::from_fn(|i, j| contract(Matrix(a.0[i][j]), b))
    }
}

#[diagnostic::do_not_recommend]
impl<S: Number, const D: usize> DoubleDot<Matrix<S, D>, Tensor4<S, D>> for Op {
    type Output = Matrix<S, D>;

    fn ddot(a: Matrix<S, D>, b: Tensor4<S, D>) -> Self::Output {
        Matrix::from_fn(|k, l| contract(a, Matrix::from_fn(|i, j| b[(i, j, k, l)])))
    }
}

#[diagnostic::do_not_recommend]
impl<S: Number, const D: usize> DoubleDot<Tensor4<S, D>, Tensor4<S, D>> for Op {
    type Output = Tensor4<S, D>;

    fn ddot(a: Tensor4<S, D>, b: Tensor4<S, D>) -> Self::Output {
        Tensor4(a.0.map(|row| row.map(|block| ddot(Matrix(block), b).0)))
    }
}
