//! What each recorded statement reads, writes and uses.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::{Column, Domain, Kernel, Op, Reach, Relation, Value};

/// Something that a statement can read or write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Place {
    Column(Column),
    Table(u32),
}

/// The dealings of some code with storage.
#[derive(Clone, Default)]
pub(super) struct Effects {
    /// Reads of the item itself.
    pub own_reads: BTreeSet<Place>,
    /// Reads of other items and of tables, which see nothing that their phase writes.
    pub far_reads: BTreeSet<Place>,
    pub writes: BTreeSet<Place>,
    /// The grid whose active nodes change.
    pub activates: Option<u32>,
    /// The relation that its sums run over.
    pub relation: Option<u32>,
    pub deposits: bool,
    pub receives: bool,
}

impl Effects {
    pub fn absorb(&mut self, other: &Self) {
        self.own_reads.extend(&other.own_reads);
        self.far_reads.extend(&other.far_reads);
        self.writes.extend(&other.writes);
        self.activates = self.activates.or(other.activates);
        self.relation = self.relation.or(other.relation);
        self.deposits |= other.deposits;
        self.receives |= other.receives;
    }

    /// Whether this writes a place, or may zero it by deactivating nodes.
    pub fn changes(&self, place: Place) -> bool {
        self.writes.contains(&place)
            || matches!(place, Place::Column(column) if self.activates == Some(column.set))
    }

    /// Whether `reader` reads from afar something that this changes.
    pub fn feeds(&self, reader: &Self) -> bool {
        reader.far_reads.iter().any(|&place| self.changes(place))
    }

    pub fn accumulates(&self) -> bool {
        self.writes.iter().any(|place| matches!(place, Place::Table(_)))
    }
}

pub(super) struct Statement {
    pub domain: Domain,
    pub range: Range<usize>,
    pub lazy: bool,
    pub filter: Option<Value>,
    /// With the reads of the lazy statements that it uses.
    pub effects: Effects,
    /// The statements whose values it uses, directly or through lazy ones.
    pub uses: BTreeSet<usize>,
}

pub(super) struct Statements<'a> {
    pub kernel: &'a Kernel,
    pub list: Vec<Statement>,
    /// Whether each value comes from constants and parameters alone.
    pub uniform: Vec<bool>,
}

impl<'a> Statements<'a> {
    pub fn of(kernel: &'a Kernel) -> Self {
        let mut statements = Self { kernel, list: Vec::new(), uniform: kernel.uniform_values() };
        for (domain, range) in kernel.phases() {
            let statement = statements.analyse(domain, range);
            statements.list.push(statement);
        }
        statements
    }

    /// The statement that defines a value.
    pub fn owner(&self, value: Value) -> usize {
        self.list.partition_point(|statement| statement.range.end <= value.index())
    }

    /// The operands in `range` that earlier statements define.
    pub fn imports(&self, range: Range<usize>, start: usize) -> impl Iterator<Item = Value> {
        let operands = self.kernel.insts[range].iter().flat_map(|inst| inst.operands());
        operands.copied().filter(move |operand| operand.index() < start)
    }

    fn analyse(&self, domain: Domain, range: Range<usize>) -> Statement {
        let (kernel, mut effects, mut filter) = (self.kernel, Effects::default(), None);
        for (_, inst) in kernel.walk(range.clone()) {
            match inst.op {
                Op::Load(column) if Some(column.set) == kernel.set_of(domain) => {
                    effects.own_reads.insert(Place::Column(column));
                }
                Op::Load(column) | Op::LoadAt(column) => {
                    effects.far_reads.insert(Place::Column(column));
                }
                Op::Fetch(cell) => {
                    effects.far_reads.insert(Place::Table(cell.table));
                }
                Op::Store(column) => {
                    effects.writes.insert(Place::Column(column));
                }
                Op::Accumulate(cell, _) => {
                    effects.writes.insert(Place::Table(cell.table));
                }
                Op::Reach(column, Reach::Replace | Reach::Extend) => {
                    effects.activates = Some(column.set)
                }
                Op::Sum => {
                    let (relation, Relation::Stencil { particles: set, position, anchor, .. }) =
                        kernel.relation_of(inst.args[0]);
                    effects.relation = Some(relation);
                    // A back end sorts the particles by their anchor before the phase starts.
                    if anchor != position {
                        effects.far_reads.insert(Place::Column(Column { set, component: anchor }));
                    }
                }
                Op::Deposit(_) => effects.deposits = true,
                Op::Received(_) => effects.receives = true,
                Op::Only => filter = Some(inst.args[0]),
                _ => {}
            }
        }

        let varying =
            self.imports(range.clone(), range.start).filter(|value| !self.uniform[value.index()]);
        let mut uses: BTreeSet<usize> = varying.map(|value| self.owner(value)).collect();
        for lazy in uses.clone().into_iter().map(|used| &self.list[used]).filter(|used| used.lazy) {
            uses.extend(&lazy.uses);
            effects.far_reads.extend(&lazy.effects.far_reads);
            let same_items = kernel.set_of(lazy.domain) == kernel.set_of(domain);
            let reads = if same_items { &mut effects.own_reads } else { &mut effects.far_reads };
            reads.extend(&lazy.effects.own_reads);
        }
        let lazy = matches!(kernel.insts[range.start].op, Op::Lazy(_));
        Statement { domain, range, lazy, filter, effects, uses }
    }
}
