//! Numbers and tensors that run on the host and in summand kernels.
//!
//! Code that is generic over [`Real`] computes when it is given `f32` or `f64`, and records
//! itself when it is given traced values.

mod host;
mod number;
mod value;

pub use number::{Bool, Erased, Exponents, Fault, HostReal, Int, Number, Origin, Real};
pub use value::{Leaf, Value};
