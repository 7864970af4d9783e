//! Numbers and tensors that run on the host and in summand kernels.
//!
//! Code that is generic over [`Real`] computes when it is given `f32` or `f64`, and records
//! itself when it is given traced values.

mod decompose;
mod derived;
mod dual;
pub mod elementary;
mod elementwise;
mod enums;
mod host;
mod interop;
mod lift;
mod number;
pub mod ops;
mod polynomial;
pub mod prelude;
mod tensor;
mod value;

pub use decompose::{polar, svd, sym_eigen};
pub use dual::{Dual, Over};
pub use elementwise::*;
pub use enums::{Enum, Variants};
pub use lift::Lift;
pub use number::{Bool, Erased, Exponents, Fault, HostReal, Int, Number, Origin, Real};
pub use ops::{ddot, outer};
pub use tensor::*;
pub use value::{Leaf, Value};
