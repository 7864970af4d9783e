//! What the machine code of a phase does to one batch.
//!
//! A plan is a list of steps. Most are stages: short loops over the batch's vectors, with lanes
//! across items. The rounds of a stage are independent, so the processor overlaps them and hides
//! their latency. Values pass between stages through the frame, a scratch area for each thread.
//!
//! A stencil step turns the lanes round: it takes one particle at a time, with lanes across up to
//! four channels of a node. Branches and loops run under masks, and are skipped where no lane of
//! the batch takes them.

mod lower;
mod separable;
mod stages;
mod sums;

use summand_ir::{Cell, Column, Domain, Fault, Kernel, NodeIndex, Op, Reach, Reduce, Type, Value};

use crate::batch::{Lanes, VECTOR};

/// The number of a [`Node`].
pub type Id = usize;

/// Where a value lies for each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Address {
    /// At this offset in the batch.
    Batch(usize),
    /// At this offset in the frame.
    Frame(usize),
    /// One vector at this offset in the frame serves all lanes.
    Uniform(usize),
}

/// Where one vector of channels lies for each item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Vectors {
    /// One after another from this offset in the frame.
    Frame(usize),
    /// On the current node of the item's stencil, in the plane at this offset.
    Patch(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Work {
    Read(Address),
    /// `(value)`
    Write(Address),
    /// `(value)` is the value, as something that can have a home.
    Copy,
    Pure(Op),
    /// `(a, b, c)` is `±a * b ± c`.
    Fma {
        negate_product: bool,
        negate_addend: bool,
    },
    /// `(total, term)`
    Combine(Reduce),
    /// One channel of each item's vector.
    Unpack(Vectors, usize),
    /// `(channel…)` writes each item's vector, or reduces it into what is there.
    Pack(Vectors, Option<Reduce>),
}

/// One operation with lanes across items. Nodes are numbered in program order.
#[derive(Clone, Debug)]
pub struct Node {
    pub work: Work,
    pub ty: Type,
    pub args: Vec<Id>,
    /// Where in the frame the value waits for later steps.
    pub home: Option<usize>,
}

/// One operation on one particle, with lanes across channels. Operands are earlier places in the
/// same list.
#[derive(Clone, Copy, Debug)]
pub enum StencilOp {
    /// The particle's vector, among those from this offset in the frame.
    Vector(usize),
    /// The particle's scalar, among those at this offset in the frame, in every lane.
    Broadcast(usize),
    /// The vector at this offset in the frame, moved to the particle's first node.
    Node(usize),
    Add(usize, usize),
    Mul(usize, usize),
    Fma(usize, usize, usize),
    /// `(offset, value)` is the inverse of [`Self::Node`].
    SetNode(usize, usize),
    /// `(offset, value)` is the inverse of [`Self::Vector`].
    SetVector(usize, usize),
    /// Notes that a stencil starts on the particle's first node.
    Occupy,
}

/// Masks are given by their offsets in the frame.
#[derive(Clone, Debug)]
pub enum Step {
    Stage(Vec<Id>),
    /// Skipped if the mask is empty.
    Any {
        mask: usize,
        body: Vec<Step>,
    },
    /// Runs the head, then the body and the head again until the mask is empty.
    Loop {
        head: Vec<Step>,
        mask: usize,
        body: Vec<Step>,
    },
    /// Runs for each node of the stencil, with its steps in these uniform places.
    EachNode {
        steps: [usize; 3],
        body: Vec<Step>,
    },
    /// Runs for each particle, or each one in the mask.
    Stencil {
        mask: Option<usize>,
        ops: Vec<StencilOp>,
    },
    /// Has the host carry out this one of the plan's calls.
    Call(usize),
}

/// What the machine code leaves to the host, for the lanes in a mask.
#[derive(Clone, Debug)]
pub enum Call {
    Fetch { table: u32, index: Lanes, results: Vec<(u32, Lanes)> },
    LoadAt { set: u32, index: Vec<Lanes>, results: Vec<(u32, Lanes)> },
    Accumulate { table: u32, reduce: Reduce, index: Lanes, terms: Vec<(u32, Lanes)> },
    Fail { fault: Fault, detail: Option<Lanes> },
    Remove,
}

/// What one lane of a plane holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Content {
    Component(u32),
    Index(u8),
    Channel(u32),
}

/// One vector for each node of a patch.
#[derive(Clone, Debug)]
pub struct Plane {
    pub offset: usize,
    pub ty: Type,
    pub reduce: Reduce,
    pub contents: Vec<Content>,
}

/// The nodes that the stencils of one tile can cover, as the frame holds them.
#[derive(Clone, Debug)]
pub struct Patch {
    pub relation: u32,
    /// The type of positions.
    pub ty: Type,
    pub dimension: usize,
    pub width: usize,
    /// Nodes along an edge of the tile.
    pub tile: usize,
    /// The uniform places of the tile's first node.
    pub corner: [usize; 3],
    /// Lanes whose first 16 bits number each particle's first node in the patch.
    pub start: usize,
    pub gathered: Vec<Plane>,
    pub scattered: Vec<Plane>,
    /// One byte for each node: whether a stencil starts there.
    pub occupied: usize,
}

impl Patch {
    /// Nodes along an edge of the patch.
    pub fn edge(&self) -> usize {
        self.tile + self.width - 1
    }

    pub fn nodes(&self) -> usize {
        self.edge().pow(self.dimension as u32)
    }

    /// The bytes between neighbouring nodes of a plane along an axis.
    pub fn stride(&self, axis: usize) -> usize {
        self.edge().pow(axis as u32) * VECTOR
    }
}

/// Lanes of running totals, for a table's entry that is the same for all items.
#[derive(Clone, Debug)]
pub struct Total {
    pub cell: Cell,
    pub reduce: Reduce,
    pub index: Value,
    pub lanes: Lanes,
}

/// One phase.
#[derive(Clone, Debug)]
pub struct Plan {
    pub domain: Domain,
    pub nodes: Vec<Node>,
    pub steps: Vec<Step>,
    /// Items in a round of a stage: 4, or 2 if any value is an `f64`.
    pub lanes: usize,
    pub frame_bytes: usize,
    pub batch_bytes: usize,
    /// The offsets of the batch's cache lines that it touches.
    pub lines: Vec<usize>,
    /// The values that the host computes for each launch, and the places of those that are read.
    pub uniforms: Vec<(Value, Option<usize>)>,
    /// Each with the offset of its mask.
    pub calls: Vec<(Call, usize)>,
    pub totals: Vec<Total>,
    pub patch: Option<Patch>,
    /// For each plane that the previous phase scattered, where the batch's vectors go.
    pub received: Vec<usize>,
    /// Where the nodes' indices go.
    pub indices: [Option<usize>; 3],
    /// Where a column of the nodes at a fixed distance goes.
    pub neighbours: Vec<(u32, NodeIndex, Lanes)>,
    /// The components of its own grid that it reads on other nodes.
    pub far_reads: Vec<u32>,
    pub reach: Vec<(u32, Reach)>,
    pub stores: Vec<Column>,
}

/// The offset in every frame of the mask of the items that exist.
pub const LIVE: usize = 0;

/// Plans each phase of a scheduled kernel.
pub fn plan(kernel: &Kernel, fma: bool) -> Vec<Plan> {
    let mut plans: Vec<Plan> = Vec::new();
    for (domain, range) in kernel.phases() {
        let previous = plans.last().and_then(|plan| plan.patch.as_ref());
        let mut plan =
            lower::lower(kernel, domain, range, previous.map_or(&[], |patch| &patch.scattered));
        stages::arrange(&mut plan, fma);
        plans.push(plan);
    }
    plans
}

impl Plan {
    /// Sets aside aligned bytes of the frame.
    fn reserve(&mut self, bytes: usize) -> usize {
        let offset = self.frame_bytes.next_multiple_of(bytes.next_power_of_two().min(64));
        self.frame_bytes = offset + bytes;
        offset
    }

    fn reserve_lanes(&mut self, ty: Type) -> Lanes {
        Lanes { offset: self.reserve(ty.size() * crate::batch::BATCH), ty }
    }
}
