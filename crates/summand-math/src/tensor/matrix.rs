//! Matrices, and the functions of one matrix.

use std::array::from_fn;

use crate::ops::{self, Operand};
use crate::{Leaf, Number, Real, Value, Vector};

/// A matrix of `R` rows and `C` columns, stored row by row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Matrix<S, const R: usize, const C: usize = R>(pub [[S; C]; R]);

/// A 1 × 1 matrix.
pub type Mat1<S> = Matrix<S, 1>;
/// A 2 × 2 matrix.
pub type Mat2<S> = Matrix<S, 2>;
/// A 3 × 3 matrix.
pub type Mat3<S> = Matrix<S, 3>;

/// A multiple of the identity matrix of any dimension: what `I` means in a kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(transparent)]
pub struct Identity<S>(pub S);

impl<S: Value> Value for Identity<S> {
    fn blank() -> Self {
        Self(S::blank())
    }

    fn visit(&mut self, visitor: &mut impl FnMut(Leaf<'_>)) {
        self.0.visit(visitor);
    }
}

#[diagnostic::do_not_recommend]
impl<S: Number> Operand for Identity<S> {
    type Scalar = S;

    fn zip_components(self, other: Self, mut f: impl FnMut(S, S) -> S) -> Self {
        Self(f(self.0, other.0))
    }
}

impl<S: Number, const D: usize> From<Identity<S>> for Matrix<S, D> {
    fn from(identity: Identity<S>) -> Self {
        diag(Vector::splat(identity.0))
    }
}

/// A 2 × 2 matrix from its rows, each an array or a vector.
pub fn mat2<S: Number>(first: impl Into<[S; 2]>, second: impl Into<[S; 2]>) -> Mat2<S> {
    Matrix([first.into(), second.into()])
}

/// A 3 × 3 matrix from its rows, each an array or a vector.
pub fn mat3<S: Number>(
    first: impl Into<[S; 3]>,
    second: impl Into<[S; 3]>,
    third: impl Into<[S; 3]>,
) -> Mat3<S> {
    Matrix([first.into(), second.into(), third.into()])
}

impl<S: Copy, const R: usize, const C: usize> Matrix<S, R, C> {
    /// Has `f(i, j)` in row `i` and column `j`.
    pub fn from_fn(mut f: impl FnMut(usize, usize) -> S) -> Self {
        Self(from_fn(|i| from_fn(|j| f(i, j))))
    }

    /// Stacks vectors as rows.
    pub fn from_rows(rows: [Vector<S, C>; R]) -> Self {
        Self(rows.map(|row| row.0))
    }

    /// Sets vectors side by side as columns.
    pub fn from_columns(columns: [Vector<S, R>; C]) -> Self {
        Matrix::from_rows(columns).t()
    }

    /// The transpose.
    pub fn t(self) -> Matrix<S, C, R> {
        Matrix::from_fn(|i, j| self.0[j][i])
    }

    /// The transpose.
    pub fn transpose(self) -> Matrix<S, C, R> {
        self.t()
    }

    /// Every row.
    pub fn rows(self) -> [Vector<S, C>; R] {
        self.0.map(Vector)
    }

    /// Every column.
    pub fn columns(self) -> [Vector<S, R>; C] {
        self.t().rows()
    }
}

impl<S: Real, const R: usize, const C: usize> Matrix<S, R, C> {
    /// Row `i`, counting from zero.
    pub fn row(self, i: S::Int) -> Vector<S, C> {
        ops::index(self, i)
    }

    /// Column `j`, counting from zero.
    pub fn column(self, j: S::Int) -> Vector<S, R> {
        self.t().row(j)
    }
}

impl<S: Number, const D: usize> Matrix<S, D> {
    /// The identity.
    pub fn identity() -> Self {
        Identity(S::whole(1)).into()
    }

    /// See [`diagonal`].
    pub fn diagonal(self) -> Vector<S, D> {
        diagonal(self)
    }

    /// See [`tr`].
    pub fn tr(self) -> S {
        tr(self)
    }

    /// See [`det`].
    pub fn det(self) -> S {
        det(self)
    }

    pub(crate) fn cofactor(&self, i: usize, j: usize) -> S {
        const { assert!(1 <= D && D <= 3, "`det` and `inv` take matrices of 1 to 3 dimensions") };
        // Cyclic indices supply the sign in three dimensions.
        let after = |down: usize, right: usize| self.0[(i + down) % D][(j + right) % D];
        match D {
            1 => S::whole(1),
            2 if i == j => after(1, 1),
            2 => after(1, 1).negated(),
            _ => after(1, 1).times(after(2, 2)).minus(after(1, 2).times(after(2, 1))),
        }
    }
}

impl<S: Real, const D: usize> Matrix<S, D> {
    /// See [`inv`].
    pub fn inv(self) -> Self {
        inv(self)
    }

    /// See [`sym`].
    pub fn sym(self) -> Self {
        sym(self)
    }

    /// See [`skew`].
    pub fn skew(self) -> Self {
        skew(self)
    }

    /// See [`dev`].
    pub fn dev(self) -> Self {
        dev(self)
    }
}

/// The transpose.
pub fn transpose<S: Number, const R: usize, const C: usize>(a: Matrix<S, R, C>) -> Matrix<S, C, R> {
    a.t()
}

/// The matrix with `entries` on its diagonal and zero elsewhere.
pub fn diag<S: Number, const D: usize>(entries: Vector<S, D>) -> Matrix<S, D> {
    let zero = S::whole(0);
    Matrix::from_fn(|i, j| if i == j { entries[i] } else { zero })
}

/// The entries on the diagonal.
pub fn diagonal<S: Number, const D: usize>(a: Matrix<S, D>) -> Vector<S, D> {
    Vector::from_fn(|i| a[(i, i)])
}

/// The trace.
pub fn tr<S: Number, const D: usize>(a: Matrix<S, D>) -> S {
    diagonal(a).sum()
}

/// The determinant, in 1 to 3 dimensions.
pub fn det<S: Number, const D: usize>(a: Matrix<S, D>) -> S {
    match D {
        1 => a[(0, 0)],
        2 => a[(0, 0)].times(a[(1, 1)]).minus(a[(0, 1)].times(a[(1, 0)])),
        _ => super::total((0..D).map(|j| a[(0, j)].times(a.cofactor(0, j)))),
    }
}

/// The inverse, in 1 to 3 dimensions. A singular matrix gives infinities or NaN.
pub fn inv<S: Real, const D: usize>(a: Matrix<S, D>) -> Matrix<S, D> {
    Matrix::from_fn(|i, j| a.cofactor(j, i)) * det(a).recip()
}

/// The symmetric part, `(A + Aᵀ) / 2`.
pub fn sym<S: Real, const D: usize>(mut a: Matrix<S, D>) -> Matrix<S, D> {
    for (i, j) in above_diagonal(D) {
        a[(i, j)] = (a[(i, j)] + a[(j, i)]) * S::literal(0.5);
        a[(j, i)] = a[(i, j)];
    }
    a
}

/// The antisymmetric part, `(A - Aᵀ) / 2`.
pub fn skew<S: Real, const D: usize>(a: Matrix<S, D>) -> Matrix<S, D> {
    let mut part = Matrix::zero();
    for (i, j) in above_diagonal(D) {
        let entry = (a[(i, j)] - a[(j, i)]) * S::literal(0.5);
        (part[(i, j)], part[(j, i)]) = (entry, -entry);
    }
    part
}

/// The deviatoric part, `A - tr(A) / D * I`.
pub fn dev<S: Real, const D: usize>(a: Matrix<S, D>) -> Matrix<S, D> {
    a - Identity(tr(a) / S::whole(D as i64))
}

/// The places `(i, j)` with `i < j`.
pub(crate) fn above_diagonal(size: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..size).flat_map(move |i| (i + 1..size).map(move |j| (i, j)))
}
