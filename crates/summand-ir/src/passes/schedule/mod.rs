//! Fuses statements into phases, and carries values between phases in scratch storage.
//!
//! A lazy statement is copied into each phase that uses it. If something that it reads is
//! overwritten before then, its reads are saved where it stands, and the copies read those.

mod defer;
mod divide;
mod emit;
mod group;
mod save;
mod statement;

use self::statement::Statements;
use crate::Kernel;
use crate::passes::PassError;

/// Whether statements share phases.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fusion {
    /// Wherever the result is the same.
    Fuse,
    /// Never: each runs for all items before the next, as the language defines it.
    Separate,
}

/// Turns a recorded kernel, with its reach marked, into a scheduled one.
pub fn schedule(recorded: &Kernel, fusion: Fusion) -> Result<Kernel, PassError> {
    let divided = divide::by_relation(&defer::node_locals(recorded))?;
    let mut kernel = save::snapshot_neighbours(&divided);
    loop {
        let statements = Statements::of(&kernel);
        let groups = group::group(&statements, fusion);
        match group::stale_lazy(&statements, &groups) {
            Some(lazy) => kernel = save::save_reads(&kernel, statements.list[lazy].range.clone())?,
            None => return Ok(emit::emit(&statements, &groups)),
        }
    }
}
