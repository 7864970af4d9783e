//! The singular value, polar and symmetric eigenvalue decompositions, in 1 to 3 dimensions.
//!
//! All are closed forms, with no loop and no branch. For any finite matrix, the factors multiply
//! back to within a few ulps of its norm, so a value far below the largest has few correct digits.
//! A matrix whose entries are all denormal counts as zero. One that holds NaN or an infinity gives
//! NaN throughout.

pub(crate) mod derivative;
mod plane;
mod space;

use crate::{Bool, HostReal, Identity, Matrix, Real, Vector, sym};

/// `(U, σ, V)`.
pub(crate) type Svd<S, const D: usize> = (Matrix<S, D>, Vector<S, D>, Matrix<S, D>);
/// `(R, S)`.
pub(crate) type Polar<S, const D: usize> = (Matrix<S, D>, Matrix<S, D>);
/// The eigenvalues, and the eigenvectors as columns.
pub(crate) type Eigen<S, const D: usize> = (Vector<S, D>, Matrix<S, D>);

/// `(U, σ, V)` such that `F = U diag(σ) Vᵀ`, where `U` and `V` are rotations.
///
/// The values descend in magnitude, and only the last is negative, when `F` is inverted.
///
/// Equal values leave `U` and `V` open, and [`Dual`](crate::Dual) numbers settle them so that the
/// first derivative of an isotropic stress, and the second of an isotropic energy, are right. Where
/// values nearly coincide, `U` and `V` turn at a rate of one over the gap, and digits cancel in
/// proportion; [`polar`] has no such loss.
///
/// ```
/// use summand_math::prelude::*;
///
/// let f = mat2([0.0, 2.0], [3.0, 0.0]);
/// let (u, sigma, v) = svd(f);
/// assert!(norm(sigma - vec2(3.0, -2.0)) < 1e-15);
/// assert!(norm(u * diag(sigma) * v.t() - f) < 1e-15);
/// ```
pub fn svd<S: Real, const D: usize>(f: Matrix<S, D>) -> (Matrix<S, D>, Vector<S, D>, Matrix<S, D>) {
    S::svd_of(f)
}

/// `(R, S)` such that `F = R S`, where `R` is the rotation nearest to `F` and `S` is symmetric.
pub fn polar<S: Real, const D: usize>(f: Matrix<S, D>) -> (Matrix<S, D>, Matrix<S, D>) {
    S::polar_of(f)
}

/// `(λ, Q)` such that `sym(A) = Q diag(λ) Qᵀ`, where the values descend and `Q` is a rotation.
///
/// Derivatives at equal values are as for [`svd`].
pub fn sym_eigen<S: Real, const D: usize>(a: Matrix<S, D>) -> (Vector<S, D>, Matrix<S, D>) {
    S::sym_eigen_of(a)
}

pub(crate) fn builtin_svd<S: Real, const D: usize>(f: Matrix<S, D>) -> Svd<S, D> {
    S::Bool::call("svd", f, |f| {
        let (f, scale) = normalized(f);
        let (u, sigma, v) = match D {
            1 => (rotation_of_line(f), f.diagonal(), rotation_of_line(f)),
            2 => resized_svd(plane::svd(resized(f))),
            _ => resized_svd(space::svd(resized(f))),
        };
        (u, sigma * scale, v)
    })
}

pub(crate) fn builtin_polar<S: Real, const D: usize>(f: Matrix<S, D>) -> Polar<S, D> {
    S::Bool::call("polar", f, |f| {
        let (f, scale) = normalized(f);
        let rotation = match D {
            1 => rotation_of_line(f),
            2 => resized(plane::nearest_rotation(resized(f))),
            _ => {
                let (u, _, v) = space::svd(resized(f));
                resized(u * v.t())
            }
        };
        (rotation, sym(rotation.t() * f) * scale)
    })
}

pub(crate) fn builtin_sym_eigen<S: Real, const D: usize>(a: Matrix<S, D>) -> Eigen<S, D> {
    S::Bool::call("sym_eigen", a, |a| {
        let (a, scale) = normalized(a);
        let (values, vectors) = match D {
            1 => (a.diagonal(), rotation_of_line(a)),
            2 => resized_eigen(plane::sym_eigen(resized(sym(a)))),
            _ => resized_eigen(space::sym_eigen(resized(sym(a)))),
        };
        (values * scale, vectors)
    })
}

/// `a` as a factor and a matrix whose largest entry is near one, so that powers stay in range.
fn normalized<S: Real, const D: usize>(a: Matrix<S, D>) -> (Matrix<S, D>, S) {
    const { assert!(1 <= D && D <= 3, "decompositions take matrices of 1 to 3 dimensions") };
    let least = S::literal(S::Host::MIN_POSITIVE);
    let largest = a.map(S::abs).max_element();
    let finite = largest.less(S::literal(f64::INFINITY));
    // The bounds keep the reciprocal normal.
    let bounded = largest.clamp(least, S::literal(S::Host::MIN_POSITIVE.recip()));
    let scale = finite.select(bounded, S::literal(f64::NAN));
    // Zero becomes zero times a regular matrix, which spares every later step that case.
    let (shift, factor) =
        largest.less(least).select((S::whole(4), S::whole(0)), (S::whole(0), scale));
    // Division keeps one dimension exact, and costs no more there.
    let scaled = if D == 1 { a / scale } else { a * scale.recip() };
    (scaled + Identity(shift), factor)
}

/// Far below the rounding of a [`normalized`] matrix, yet with a square that does not underflow.
fn negligible<S: Real>() -> S {
    S::literal(S::Host::EPSILON * S::Host::EPSILON)
}

/// One, unless the entry is NaN.
fn rotation_of_line<S: Real, const D: usize>(a: Matrix<S, D>) -> Matrix<S, D> {
    a.map(|entry| entry.signum().abs())
}

/// Renames a dimension, in an arm where `FROM == TO`.
fn resized<S: Real, const FROM: usize, const TO: usize>(a: Matrix<S, FROM>) -> Matrix<S, TO> {
    Matrix::from_fn(|i, j| a[(i, j)])
}

fn resized_eigen<S: Real, const FROM: usize, const TO: usize>(
    (values, vectors): Eigen<S, FROM>,
) -> Eigen<S, TO> {
    (Vector::from_fn(|i| values[i]), resized(vectors))
}

fn resized_svd<S: Real, const FROM: usize, const TO: usize>(
    (u, sigma, v): Svd<S, FROM>,
) -> Svd<S, TO> {
    (resized(u), Vector::from_fn(|i| sigma[i]), resized(v))
}
