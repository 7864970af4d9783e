//! A failed check, as a back end reports it.

use crate::{Fault, NodeIndex};

/// The item for which a check failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Item {
    /// The check does not depend on a particle or a node.
    None,
    /// The particle with this id.
    Particle(u64),
    /// The node with this index.
    Node(NodeIndex),
}

/// A failed check. Of several in one phase, every back end reports one of the least item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Failure {
    /// Where it failed.
    pub item: Item,
    /// The set that the item is in.
    pub set: Option<u32>,
    /// Which check failed.
    pub fault: Fault,
    /// The check's second operand.
    pub detail: i64,
}
