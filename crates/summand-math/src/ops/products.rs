//! The outer and double dot products, whose rank depends on both operands.

use super::{Op, kind};
use crate::tensor::contract;
use crate::{Matrix, Number, Tensor4, Vector};

operator! {
    /// The outer product `left ⊗ right` of two vectors or two matrices.
    Outer, outer,
    message = "there is no outer product of a `{L}` and a `{R}`",
    note = "`outer` takes two vectors, or two square matrices of one size"
}

operator! {
    /// `left : right`, which sums the last two indices of one against the first two of the other,
    /// in that order.
    DoubleDot, ddot,
    message = "there is no double dot product of a `{L}` and a `{R}`",
    note = "`ddot` takes matrices and tensors of rank 4; for two vectors, use `dot`"
}

rule!([N: Number, const R: usize, const C: usize]
    Outer::outer(a: Vector<N, R>, b: Vector<N, C>) -> Matrix<N, R, C> {
        Matrix::from_fn(|i, j| a[i].times(b[j]))
    }
);
rule!([N: Number, const D: usize] Outer::outer(a: Matrix<N, D>, b: Matrix<N, D>) -> Tensor4<N, D> {
    Tensor4::from_fn(|i, j, k, l| a[(i, j)].times(b[(k, l)]))
});

rule!([N: Number, const R: usize, const C: usize]
    DoubleDot::ddot(a: Matrix<N, R, C>, b: Matrix<N, R, C>) -> N { contract(a, b) }
);
rule!([N: Number, const D: usize]
    DoubleDot::ddot(a: Tensor4<N, D>, b: Matrix<N, D>) -> Matrix<N, D> {
        Matrix::from_fn(|i, j| contract(Matrix(a.0[i][j]), b))
    }
);
rule!([N: Number, const D: usize]
    DoubleDot::ddot(a: Matrix<N, D>, b: Tensor4<N, D>) -> Matrix<N, D> {
        Matrix::from_fn(|k, l| contract(a, Matrix::from_fn(|i, j| b[(i, j, k, l)])))
    }
);
rule!([N: Number, const D: usize]
    DoubleDot::ddot(a: Tensor4<N, D>, b: Tensor4<N, D>) -> Tensor4<N, D> {
        Tensor4(a.0.map(|row| row.map(|block| ddot(Matrix(block), b).0)))
    }
);
