//! Writes out the phases, each with all that it needs.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::group::Group;
use super::save::Scratch;
use super::statement::Statements;
use crate::passes::Rewrite;
use crate::{Domain, Inst, Kernel, Op, Value};

pub(super) fn emit(statements: &Statements<'_>, groups: &[Group]) -> Kernel {
    let kernel = statements.kernel;
    let mut emitter = Emitter {
        statements,
        closers: kernel.closers(),
        rewrite: Rewrite::new(kernel),
        scratch: BTreeMap::new(),
        own: None,
    };
    for group in groups {
        emitter.reserve_scratch(group);
    }
    for group in groups {
        emitter.phase(group);
    }
    emitter.rewrite.new
}

struct Emitter<'a> {
    statements: &'a Statements<'a>,
    closers: Vec<usize>,
    rewrite: Rewrite<'a>,
    /// Where each value that crosses phases waits.
    scratch: BTreeMap<Value, Scratch>,
    /// The set of the phase being written.
    own: Option<u32>,
}

impl Emitter<'_> {
    /// The statements among `members` and the lazy ones that they use, in order.
    fn with_lazies(&self, members: &[usize]) -> BTreeSet<usize> {
        let list = &self.statements.list;
        let used = members.iter().flat_map(|&member| &list[member].uses);
        used.filter(|&&used| list[used].lazy).chain(members).copied().collect()
    }

    fn reserve_scratch(&mut self, group: &Group) {
        let statements = self.statements;
        let present = self.with_lazies(&group.members);
        for range in present.iter().map(|&n| &statements.list[n].range) {
            for value in statements.imports(range.clone(), range.start) {
                let owner = statements.owner(value);
                if !statements.uniform[value.index()] && !present.contains(&owner) {
                    let (domain, ty) = (statements.list[owner].domain, statements.kernel[value].ty);
                    self.scratch
                        .entry(value)
                        .or_insert_with(|| Scratch::new(&mut self.rewrite.new, domain, ty));
                }
            }
        }
    }

    /// Whether a statement's values belong to the nodes of a sum rather than to this phase's items.
    fn is_of_nodes(&self, statement: usize) -> bool {
        let domain = self.statements.list[statement].domain;
        domain != Domain::Once && self.statements.kernel.set_of(domain) != self.own
    }

    fn phase(&mut self, group: &Group) {
        let statements = self.statements;
        let first = &statements.list[group.members[0]];
        self.own = statements.kernel.set_of(first.domain);
        self.rewrite.map.fill(Value::NONE);
        self.rewrite.new.push(Inst::void(Op::Phase(first.domain), &[]));

        let mut pending = self.with_lazies(&group.members);
        pending.retain(|&n| !self.is_of_nodes(n));
        if let Some(filter) = first.filter {
            for n in self.with_lazies(&[statements.owner(filter)]) {
                if statements.list[n].lazy && pending.remove(&n) {
                    self.statement(n, false);
                }
            }
            let filter = self.import(filter);
            self.rewrite.new.push(Inst::void(Op::Only, &[filter]));
        }
        for n in pending {
            self.statement(n, false);
        }
    }

    fn statement(&mut self, n: usize, in_sum: bool) {
        let statements = self.statements;
        let Range { start, end } = statements.list[n].range;
        for value in statements.imports(start..end, start) {
            if in_sum
                || statements.uniform[value.index()]
                || !self.is_of_nodes(statements.owner(value))
            {
                self.import(value);
            }
        }
        for (value, inst) in statements.kernel.walk(start + 1..end) {
            if inst.op != Op::Only {
                self.rewrite.copy(value);
            }
            if inst.op == Op::Sum {
                self.node_values(value.index()..self.closers[value.index()], start);
            }
        }
        for (&value, scratch) in self.scratch.range(Value(start as u32)..Value(end as u32)) {
            scratch.write(&mut self.rewrite.new, self.rewrite.map[value.index()]);
        }
    }

    /// Brings into a sum the values of node statements that its term uses.
    fn node_values(&mut self, sum: Range<usize>, start: usize) {
        let statements = self.statements;
        let varying =
            statements.imports(sum, start).filter(|value| !statements.uniform[value.index()]);
        let values: Vec<Value> =
            varying.filter(|&value| self.is_of_nodes(statements.owner(value))).collect();
        let outside = self.rewrite.map.clone();
        let owners: Vec<usize> = values.iter().map(|&value| statements.owner(value)).collect();
        let lazies: Vec<usize> = owners.into_iter().filter(|&n| statements.list[n].lazy).collect();
        for n in self.with_lazies(&lazies) {
            if self.is_of_nodes(n) {
                self.statement(n, true);
            }
        }
        for value in values {
            self.import(value);
        }
        // Uniform values that were first needed here are not in scope after the sum.
        for (at, &before) in outside.iter().enumerate().take(start) {
            if statements.uniform[at] {
                self.rewrite.map[at] = before;
            }
        }
    }

    /// Makes a value of an earlier statement available here.
    fn import(&mut self, value: Value) -> Value {
        let (statements, known) = (self.statements, self.rewrite.map[value.index()]);
        let inst = statements.kernel[value];
        match self.scratch.get(&value) {
            Some(scratch) if known == Value::NONE || self.is_of_nodes(statements.owner(value)) => {
                let read = scratch.read(&mut self.rewrite.new, inst.ty);
                self.rewrite.replace(value, read)
            }
            None if known == Value::NONE => self.recompute(value),
            _ => known,
        }
    }

    fn recompute(&mut self, uniform: Value) -> Value {
        let (mut missing, mut pending) = (BTreeSet::new(), vec![uniform]);
        while let Some(value) = pending.pop() {
            if self.rewrite.map[value.index()] == Value::NONE && missing.insert(value) {
                pending.extend(self.statements.kernel[value].operands());
            }
        }
        missing.into_iter().fold(uniform, |_, value| self.rewrite.copy(value))
    }
}
