//! Runs a phase for one item.

use std::array::from_fn;
use std::ops::Range;

use super::{Data, Deposits, Nodes, Outcome, Row};
use crate::{
    Binary, Bits, Cell, Column, Failure, Inst, Item, Kernel, NodeIndex, Op, Relation, Type, Value,
    evaluate,
};

/// One node of a stencil.
#[derive(Clone, Copy)]
pub(super) struct Pair {
    steps: [i32; 3],
    node: NodeIndex,
}

pub(super) struct Machine<'a> {
    pub kernel: &'a Kernel,
    pub closers: &'a [usize],
    pub sets: &'a [&'a mut Data],
    pub tables: &'a [&'a mut Vec<Bits>],
    pub arguments: &'a [Bits],
    pub values: &'a mut [Bits],
    pub received: &'a Deposits,
    pub outcome: &'a mut Outcome,
    pub set: Option<u32>,
    pub item: Item,
    pub row: Row,
    pub pair: Option<Pair>,
    /// Whether the item has failed a check.
    pub failed: bool,
}

impl Machine<'_> {
    /// Runs instructions, and tells whether it passed every `while` and `only` among them.
    pub fn block(&mut self, range: Range<usize>) -> bool {
        let mut at = range.start;
        while at < range.end {
            let inst = self.kernel.insts[at];
            match inst.op {
                Op::While | Op::Only if !self.get(inst.args[0]).is_true() => return false,
                Op::While if self.failed => return false,
                Op::If => self.branch(at),
                Op::Loop => self.repeat(at),
                Op::Sum => self.sum(at),
                _ => {
                    self.values[at] = self.instruction(at, inst);
                    at += 1;
                    continue;
                }
            }
            at = self.kernel.after(self.closers, at);
        }
        true
    }

    fn get(&self, value: Value) -> Bits {
        self.values.get(value.index()).copied().unwrap_or_default()
    }

    fn integer(&self, value: Value) -> i32 {
        self.get(value).0 as i32
    }

    fn branch(&mut self, at: usize) {
        let (taken, divider) =
            (self.get(self.kernel.insts[at].args[0]).is_true(), self.closers[at]);
        let end = self.closers[divider];
        self.block(if taken { at + 1..divider } else { divider + 1..end });
        for (phi, inst) in self.kernel.walk(end + 1..self.kernel.after(self.closers, at)) {
            self.values[phi.index()] = self.get(inst.args[usize::from(!taken)]);
        }
    }

    fn repeat(&mut self, at: usize) {
        let (insts, end) = (&self.kernel.insts, self.closers[at]);
        let body = at + 1 + insts[at + 1..].iter().take_while(|inst| inst.op == Op::Carry).count();
        self.block(at + 1..body);
        while self.block(body..end) {
            let nexts = insts[body..end].iter().rev().take_while(|inst| inst.op == Op::Next);
            let nexts: Vec<_> = nexts.map(|inst| (inst.args[0], self.get(inst.args[1]))).collect();
            nexts.into_iter().for_each(|(carry, value)| self.values[carry.index()] = value);
        }
    }

    fn sum(&mut self, at: usize) {
        let body = at + 1..self.closers[at];
        for (term, inst) in self.kernel.walk(body.clone()) {
            if let Op::Term(reduce) = inst.op {
                self.values[term.index()] = reduce.identity(inst.ty);
            }
        }
        for pair in self.pairs(self.kernel.insts[at].args[0]) {
            self.pair = Some(pair);
            self.block(body.clone());
        }
        self.pair = None;
    }

    fn grid(&self, set: u32) -> &Nodes {
        match &*self.sets[set as usize] {
            Data::Grid(grid) => grid,
            Data::Particles(_) => unreachable!("the verifier demands a grid"),
        }
    }

    fn pairs(&self, stencil: Value) -> Vec<Pair> {
        let Relation::Stencil { grid, width, .. } = self.kernel.relation_of(stencil).1;
        let (extent, width) = (self.grid(grid).extent, i32::from(width));
        let mut first = [0; 3];
        for (axis, &value) in self.kernel[stencil].operands().iter().enumerate() {
            first[axis] = self.get(value).to_f64(self.kernel[value].ty) as i32;
        }
        let pair = |n: i32| {
            let steps: [i32; 3] = from_fn(|axis| n / width.pow(axis as u32) % width);
            Pair { steps, node: from_fn(|axis| extent.wrap(axis, first[axis] + steps[axis])) }
        };
        (0..width.pow(extent.dimension as u32)).map(pair).collect()
    }

    /// The place of a table's scalar, if the index is inside it.
    fn place(&self, cell: Cell, index: Value) -> Option<usize> {
        let stride = self.kernel.tables[cell.table as usize].components.len();
        let place = usize::try_from(self.integer(index)).ok()? * stride + cell.component as usize;
        (place < self.tables[cell.table as usize].len()).then_some(place)
    }

    fn node_value(&self, column: Column, node: NodeIndex) -> Bits {
        self.grid(column.set).get(node, column.component as usize)
    }

    fn instruction(&mut self, at: usize, inst: Inst) -> Bits {
        let (kernel, [a, b, _]) = (self.kernel, inst.args);
        let own_node = if let Item::Node(node) = self.item { node } else { [0; 3] };
        let Pair { steps, node } = self.pair.unwrap_or(Pair { steps: [0; 3], node: own_node });
        match inst.op {
            Op::Const(bits) => Bits(bits),
            Op::Param(n) => self.arguments[n as usize],
            Op::Unary(_) | Op::Binary(_) | Op::Select => {
                evaluate(inst.op, inst.ty, kernel[a].ty, inst.args.map(|operand| self.get(operand)))
            }
            Op::Carry | Op::Argument | Op::Result => self.get(a),
            Op::Load(column) if Some(column.set) == self.set => {
                self.row.get(column.component as usize)
            }
            Op::Load(column) => self.node_value(column, node),
            Op::LoadAt(column) => {
                self.node_value(column, inst.args.map(|index| self.integer(index)))
            }
            Op::Index(axis) => Bits(node[usize::from(axis)].cast_unsigned().into()),
            Op::Fetch(cell) => {
                self.place(cell, a).map_or(Bits(0), |place| self.tables[cell.table as usize][place])
            }
            Op::Step(axis) => Bits::real(inst.ty, steps[usize::from(axis)].into()),
            Op::Tap(axis, step) => {
                self.get(if steps[usize::from(axis)] == step.into() { a } else { b })
            }
            Op::Term(reduce) => reduce.combine(inst.ty, self.values[at], self.get(a)),
            Op::Received(channel) => {
                let channels = self.received.get(&node);
                channels.map_or(kernel.channels[channel as usize].reduce.identity(inst.ty), |all| {
                    all[channel as usize]
                })
            }
            Op::Moment(column) => self.pairs(a).into_iter().fold(Bits(0), |sum, pair| {
                let term = self.weighted(inst.ty, b, pair, self.node_value(column, pair.node));
                binary(Binary::Add, inst.ty, sum, term)
            }),
            _ => {
                self.effect(inst, node);
                Bits(0)
            }
        }
    }

    fn effect(&mut self, inst: Inst, node: NodeIndex) {
        let [a, b, c] = inst.args;
        match (inst.op, self.item) {
            (Op::Store(Column { component, .. }), _) => {
                self.row.slice_mut(component as usize..component as usize + 1)[0] = self.get(a);
            }
            (Op::Accumulate(cell, reduce), _) => {
                let addition = self.place(cell, a).map(|place| (cell, reduce, place, self.get(b)));
                self.outcome.additions.extend(addition);
            }
            (Op::Check(fault), item) if !self.get(a).is_true() => {
                self.failed = true;
                let failure =
                    Failure { item, set: self.set, fault, detail: self.integer(b).into() };
                self.outcome.failure =
                    Some(self.outcome.failure.map_or(failure, |first| first.min(failure)));
            }
            (Op::Remove, Item::Particle(id)) => self.outcome.removed.push(id),
            (Op::Deposit(channel), _) => self.deposit(channel, node, self.get(a)),
            (Op::Spread(channel), _) => {
                for pair in self.pairs(a) {
                    self.deposit(
                        channel,
                        pair.node,
                        self.weighted(self.kernel[c].ty, b, pair, self.get(c)),
                    );
                }
            }
            _ => {}
        }
    }

    fn deposit(&mut self, channel: u32, node: NodeIndex, term: Bits) {
        let channels = &self.kernel.channels;
        let nothing =
            || channels.iter().map(|channel| channel.reduce.identity(channel.ty)).collect();
        let total =
            &mut self.outcome.deposits.entry(node).or_insert_with(nothing)[channel as usize];
        let channel = channels[channel as usize];
        *total = channel.reduce.combine(channel.ty, *total, term);
    }

    fn weighted(&self, ty: Type, separable: Value, pair: Pair, value: Bits) -> Bits {
        self.kernel[separable].operands().iter().zip(pair.steps).fold(
            value,
            |product, (&row, step)| {
                let (values, ramp) = self.kernel.row(row);
                let product = binary(Binary::Mul, ty, product, self.get(values[step as usize]));
                if ramp {
                    binary(Binary::Mul, ty, product, Bits::real(ty, step.into()))
                } else {
                    product
                }
            },
        )
    }
}

fn binary(op: Binary, ty: Type, a: Bits, b: Bits) -> Bits {
    evaluate(Op::Binary(op), ty, ty, [a, b, Bits(0)])
}
