//! Tensors of rank 3 and 4.

use std::array::from_fn;

use crate::{Matrix, Number};

/// A tensor of rank 3, such as the gradient of a matrix field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Tensor3<S, const D: usize>(pub [[[S; D]; D]; D]);

/// A tensor of rank 4, such as a material's stiffness.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Tensor4<S, const D: usize>(pub [[[[S; D]; D]; D]; D]);

impl<S: Copy, const D: usize> Tensor3<S, D> {
    /// Has `f(i, j, k)` in component `ijk`.
    pub fn from_fn(mut f: impl FnMut(usize, usize, usize) -> S) -> Self {
        Self(from_fn(|i| Matrix::from_fn(|j, k| f(i, j, k)).0))
    }
}

impl<S: Copy, const D: usize> Tensor4<S, D> {
    /// Has `f(i, j, k, l)` in component `ijkl`.
    pub fn from_fn(mut f: impl FnMut(usize, usize, usize, usize) -> S) -> Self {
        Self(from_fn(|i| Tensor3::from_fn(|j, k, l| f(i, j, k, l)).0))
    }
}

impl<S: Number, const D: usize> Tensor4<S, D> {
    /// `δik δjl`, whose double dot product with any matrix is that matrix.
    pub fn identity() -> Self {
        Self::from_fn(|i, j, k, l| S::whole((i == k && j == l).into()))
    }
}
