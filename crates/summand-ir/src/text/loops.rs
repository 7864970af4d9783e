//! Writes a kernel as the loops that it stands for.

use crate::{Column, Invalid, Verified};

/// The kernel as loops.
pub fn loops(
    kernel: &Verified,
    _name: &dyn Fn(Column) -> Option<String>,
) -> Result<String, Invalid> {
    Ok(kernel.to_string())
}
