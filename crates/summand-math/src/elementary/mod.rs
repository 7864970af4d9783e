//! Transcendental functions built from arithmetic alone, for back ends to trace into inline code.
//!
//! None of them branches, and each holds its accuracy whether or not `a * b + c` is fused. NaN,
//! infinities, signed zeros, overflow and underflow follow `std`.

mod exponential;
mod trigonometric;

pub use exponential::{exp, ln, powf, tanh};
pub use trigonometric::{atan2, cos, sin};
