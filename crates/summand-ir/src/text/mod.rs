//! The text form of a kernel.
//!
//! One line declares a set, table, relation or channel, or holds one instruction:
//!
//! ```text
//! set particles f32 f32
//! phase items 0
//!   v1: f32 = load 0.1
//!   v2: f32 = const 0.5
//!   v3: f32 = mul v1 v2
//!   store 0.0 v3
//! ```
//!
//! Declarations are numbered in order, `0.1` is component 1 of set or table 0, and `#` starts a
//! comment. Indentation means nothing.

mod loops;
mod parse;
mod print;

pub use loops::loops;
pub use parse::ParseError;
