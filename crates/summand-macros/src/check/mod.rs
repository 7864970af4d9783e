//! Decides what each statement and sum runs over, and refuses what has no meaning.

mod domains;
mod hazards;
mod structure;

use syn::Result;

pub use self::structure::structure;
use crate::header::{Header, RelationId, SetId};
use crate::parse::Kernel;
use crate::tree::LocalId;

/// What the statements and sums of a kernel run over.
pub struct Plan {
    /// For each statement, its set, or none if it runs once.
    pub domains: Vec<Option<SetId>>,
    /// By the id of the sum.
    pub sums: Vec<Range>,
    /// By the id of a sum into nodes, the locals of its term that depend on the node.
    pub node_locals: Vec<Vec<LocalId>>,
    /// The first statement of the second half of a `g2p2g!`.
    pub turn: Option<usize>,
}

/// What a sum runs over.
#[derive(Clone, Copy, PartialEq)]
pub enum Range {
    /// The nodes around a particle.
    Gather(RelationId),
    /// The particles around a node.
    Scatter(RelationId),
    Whole(SetId),
    /// The statement's own items, each of which adds its term to a table.
    Items,
}

pub fn kernel(header: &Header, kernel: &Kernel) -> Result<Plan> {
    let in_header = kernel.filters.iter().flatten().chain(&kernel.bases);
    for expr in in_header.chain(&kernel.statements).chain(&kernel.value) {
        structure(expr, &kernel.locals, true)?;
    }
    let plan = domains::plan(header, kernel)?;
    for statement in &kernel.statements {
        hazards::reads_after_writes(statement)?;
        hazards::one_stencil_in_a_branch(statement, &plan.sums)?;
    }
    Ok(plan)
}
