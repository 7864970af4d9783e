//! Bases and grid layouts for summand, written with nothing but its public interface.

// The macros' expansions name `::summand`.
extern crate summand_runtime as summand;

mod bspline;
mod mls;
mod pointer;

pub use bspline::BSpline;
pub use mls::Mls;
pub use pointer::{Pointer, PointerBuilder};
