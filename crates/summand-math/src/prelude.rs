//! The types and functions that kernels and their host code use.

pub use crate::{Identity, Mat1, Mat2, Mat3, Matrix, Real, Tensor3, Tensor4};
pub use crate::{Vec1, Vec2, Vec3, Vector, mat2, mat3, vec1, vec2, vec3};
pub use crate::{abs, ceil, clamp, floor, is_finite, max, min, round, sign};
pub use crate::{acos, asin, atan, atan2, cos, cosh, sin, sinh, tan, tanh};
pub use crate::{cbrt, exp, ln, log10, pow, powi, sqrt};
pub use crate::{cross, cross2, ddot, dot, hadamard, norm, norm_squared, normalize, outer, perp};
pub use crate::{det, dev, diag, diagonal, inv, skew, sym, tr, transpose};
pub use crate::{polar, svd, sym_eigen};

/// The identity, in a kernel or a `#[func]`. Other code writes `Matrix::identity()`.
// The macros check that no variable hides this name. A constant would forbid `let I`.
#[allow(non_snake_case)]
pub fn I(never: crate::ops::kind::Never<0>) {
    match never {}
}
