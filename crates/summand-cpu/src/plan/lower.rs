//! From a phase of the IR to masked operations on lanes.

use std::ops::Range;

use rustc_hash::FxHashMap;
use summand_ir::{Binary, Column, Domain, Inst, Kernel, NodeIndex, Op, Reduce, Type, Unary, Value};

use super::{Address, Call, Id, LIVE, Node, Plan, Plane, Step, Total, Vectors, Work};
use crate::batch::{BATCH, Columns, Lanes, VECTOR};

/// The farthest that a fixed neighbour is read through a shifted copy of its block.
const NEIGHBOUR_DISTANCE: i32 = 1 << 16;

pub(super) struct Lowering<'a> {
    pub kernel: &'a Kernel,
    pub closers: Vec<usize>,
    pub plan: Plan,
    /// The steps of the region being lowered.
    pub steps: Vec<Step>,
    pub ids: FxHashMap<Value, Id>,
    /// The place of each uniform value in the plan's list.
    pub uniforms: FxHashMap<Value, usize>,
    /// The items that run the region being lowered.
    pub mask: Id,
    /// The mask of all items.
    pub live: Id,
    /// The mask of the items that have failed no check, in a phase where it can end a loop.
    sound: Option<Address>,
    pub own: Option<u32>,
    columns: Columns,
    received: &'a [Plane],
    /// The uniform places of the steps of the sum being lowered.
    pub sum_steps: Option<[usize; 3]>,
    /// The spreads so far, which run together when the phase ends.
    pub spreads: Vec<Inst>,
    /// Where the moments that have been taken wait to be unpacked.
    pub moments: FxHashMap<Value, (usize, usize)>,
}

pub(super) fn lower(
    kernel: &Kernel,
    domain: Domain,
    range: Range<usize>,
    received: &[Plane],
) -> Plan {
    let own = kernel.set_of(domain);
    let columns = Columns::new(own.map_or(&[], |set| &kernel.sets[set as usize].components));
    let plan = Plan {
        domain,
        nodes: Vec::new(),
        steps: Vec::new(),
        lanes: 4,
        frame_bytes: LIVE + 4 * BATCH,
        batch_bytes: own.map_or(0, |_| columns.stride),
        lines: Vec::new(),
        uniforms: Vec::new(),
        calls: Vec::new(),
        totals: Vec::new(),
        patch: None,
        received: Vec::new(),
        indices: [None; 3],
        neighbours: Vec::new(),
        far_reads: Vec::new(),
        reach: Vec::new(),
        stores: Vec::new(),
    };
    let mut lowering = Lowering {
        kernel,
        closers: kernel.closers(),
        plan,
        steps: Vec::new(),
        ids: FxHashMap::default(),
        uniforms: FxHashMap::default(),
        mask: 0,
        live: 0,
        sound: None,
        own,
        columns,
        received,
        sum_steps: None,
        spreads: Vec::new(),
        moments: FxHashMap::default(),
    };
    lowering.read(Address::Frame(LIVE), Type::Bool);
    let mut ops = kernel.insts[range.clone()].iter().map(|inst| inst.op);
    if ops.clone().any(|op| op == Op::Loop) && ops.any(|op| matches!(op, Op::Check(_))) {
        let sound = Address::Frame(lowering.plan.reserve_lanes(Type::Bool).offset);
        lowering.write(sound, lowering.live);
        lowering.sound = Some(sound);
    }
    lowering.find_uniforms(range.clone());
    lowering.lay_out_patch(range.clone());
    lowering.rest_of_phase(range.start + 1..range.end);
    Plan { steps: lowering.steps, ..lowering.plan }
}

impl Lowering<'_> {
    fn find_uniforms(&mut self, range: Range<usize>) {
        for (value, inst) in self.kernel.walk(range) {
            let computable = inst.is_arithmetic() || matches!(inst.op, Op::Fetch(_));
            if computable
                && inst.operands().iter().all(|operand| self.uniforms.contains_key(operand))
            {
                self.uniforms.insert(value, self.plan.uniforms.len());
                self.plan.uniforms.push((value, None));
            }
        }
    }

    pub fn node(&mut self, work: Work, ty: Type, args: &[Id]) -> Id {
        let id = self.plan.nodes.len();
        self.plan.nodes.push(Node { work, ty, args: args.to_vec(), home: None });
        match self.steps.last_mut() {
            Some(Step::Stage(ids)) => ids.push(id),
            _ => self.steps.push(Step::Stage(vec![id])),
        }
        id
    }

    pub fn read(&mut self, address: Address, ty: Type) -> Id {
        self.node(Work::Read(address), ty, &[])
    }

    pub fn write(&mut self, address: Address, value: Id) {
        self.node(Work::Write(address), self.plan.nodes[value].ty, &[value]);
    }

    pub fn binary(&mut self, op: Binary, a: Id, b: Id) -> Id {
        self.node(Work::Pure(Op::Binary(op)), self.plan.nodes[a].ty, &[a, b])
    }

    pub fn select(&mut self, condition: Id, a: Id, b: Id) -> Id {
        self.node(Work::Pure(Op::Select), self.plan.nodes[a].ty, &[condition, a, b])
    }

    fn not(&mut self, condition: Id) -> Id {
        self.node(Work::Pure(Op::Unary(Unary::Not)), Type::Bool, &[condition])
    }

    pub fn constant(&mut self, ty: Type, bits: summand_ir::Bits) -> Id {
        self.node(Work::Pure(Op::Const(bits.0)), ty, &[])
    }

    /// The node of a value of the IR.
    pub fn get(&mut self, value: Value) -> Id {
        let Some(&place) = self.uniforms.get(&value) else { return self.ids[&value] };
        let offset = self.plan.uniforms[place].1.unwrap_or_else(|| self.plan.reserve(VECTOR));
        self.plan.uniforms[place].1 = Some(offset);
        self.read(Address::Uniform(offset), self.kernel[value].ty)
    }

    /// Has a value written to the frame, for a step that is not a stage.
    pub fn in_frame(&mut self, mut id: Id) -> Lanes {
        let ty = self.plan.nodes[id].ty;
        match self.plan.nodes[id].work {
            Work::Read(Address::Frame(LIVE)) => return Lanes { offset: LIVE, ty },
            Work::Read(_) => id = self.node(Work::Copy, ty, &[id]),
            _ => {}
        }
        let offset = self.plan.nodes[id].home.unwrap_or_else(|| self.plan.reserve_lanes(ty).offset);
        self.plan.nodes[id].home = Some(offset);
        Lanes { offset, ty }
    }

    pub fn value_in_frame(&mut self, value: Value) -> Lanes {
        let id = self.get(value);
        self.in_frame(id)
    }

    /// The steps that `body` adds.
    pub fn nested(&mut self, body: impl FnOnce(&mut Self)) -> Vec<Step> {
        let outer = std::mem::take(&mut self.steps);
        body(self);
        std::mem::replace(&mut self.steps, outer)
    }

    /// Runs `body` for the items that meet a condition.
    fn when(&mut self, condition: Id, body: impl FnOnce(&mut Self)) {
        let outer = self.mask;
        self.mask = self.binary(Binary::And, outer, condition);
        let mask = self.in_frame(self.mask).offset;
        let body = self.nested(body);
        self.steps.push(Step::Any { mask, body });
        self.mask = outer;
    }

    fn rest_of_phase(&mut self, range: Range<usize>) {
        match self.kernel.walk(range.clone()).find(|(_, inst)| inst.op == Op::Only) {
            Some((only, inst)) => {
                self.block(range.start..only.index());
                let condition = self.get(inst.args[0]);
                self.when(condition, |lowering| {
                    lowering.rest_of_phase(only.index() + 1..range.end)
                });
            }
            None => {
                self.block(range);
                self.finish_scatter();
            }
        }
    }

    pub fn block(&mut self, range: Range<usize>) {
        let mut at = range.start;
        while at < range.end {
            let value = Value(at as u32);
            let inst = self.kernel[value];
            match inst.op {
                _ if self.uniforms.contains_key(&value) || self.ids.contains_key(&value) => {}
                Op::If => self.branch(at),
                Op::Loop => self.repeat(at),
                Op::Sum => self.sum(at),
                _ => self.instruction(value, inst, range.end),
            }
            at = self.kernel.after(&self.closers, at);
        }
    }

    /// The instructions from `from` to `end` that are not inside a further region.
    pub fn siblings(&self, from: Value, end: usize) -> Vec<(Value, Inst)> {
        let next = |&at: &usize| (at < end).then(|| self.kernel.after(&self.closers, at));
        let places = std::iter::successors(Some(from.index()), next).take_while(|&at| at < end);
        places.map(|at| (Value(at as u32), self.kernel.insts[at])).collect()
    }

    fn branch(&mut self, at: usize) {
        let (divider, condition) = (self.closers[at], self.get(self.kernel.insts[at].args[0]));
        let end = self.closers[divider];
        self.when(condition, |lowering| lowering.block(at + 1..divider));
        if divider + 1 < end {
            let inverse = self.not(condition);
            self.when(inverse, |lowering| lowering.block(divider + 1..end));
        }
        for (phi, inst) in self.kernel.walk(end + 1..self.kernel.after(&self.closers, at)) {
            let (a, b) = (self.get(inst.args[0]), self.get(inst.args[1]));
            let merged = self.select(condition, a, b);
            self.ids.insert(phi, merged);
        }
    }

    fn repeat(&mut self, at: usize) {
        let (kernel, end, outer) = (self.kernel, self.closers[at], self.mask);
        let inside = self.siblings(Value(at as u32 + 1), end);
        let (test, condition) =
            *inside.iter().find(|(_, inst)| inst.op == Op::While).expect("a verified loop");
        let mut variables = Vec::new();
        for &(carry, inst) in inside.iter().filter(|(_, inst)| inst.op == Op::Carry) {
            let (initial, place) =
                (self.get(inst.args[0]), Address::Frame(self.plan.reserve_lanes(inst.ty).offset));
            self.write(place, initial);
            variables.push((carry, place));
        }
        let read_variables = |lowering: &mut Self| {
            for &(carry, place) in &variables {
                let id = lowering.read(place, kernel[carry].ty);
                lowering.ids.insert(carry, id);
            }
        };
        let mask = self.plan.reserve_lanes(Type::Bool).offset;
        self.write(Address::Frame(mask), outer);

        let head = self.nested(|lowering| {
            read_variables(lowering);
            lowering.mask = lowering.read(Address::Frame(mask), Type::Bool);
            lowering.block(at + 1..test.index());
            let condition = lowering.get(condition.args[0]);
            lowering.mask = lowering.binary(Binary::And, lowering.mask, condition);
            if let Some(sound) = lowering.sound {
                let sound = lowering.read(sound, Type::Bool);
                lowering.mask = lowering.binary(Binary::And, lowering.mask, sound);
            }
            lowering.write(Address::Frame(mask), lowering.mask);
        });
        let body = self.nested(|lowering| {
            lowering.block(test.index() + 1..end);
            for (_, inst) in inside.iter().filter(|(_, inst)| inst.op == Op::Next) {
                let (old, new) = (lowering.get(inst.args[0]), lowering.get(inst.args[1]));
                let next = lowering.select(lowering.mask, new, old);
                let variable = variables.iter().find(|variable| variable.0 == inst.args[0]);
                lowering.write(variable.expect("a verified loop").1, next);
            }
        });
        self.steps.push(Step::Loop { head, mask, body });
        self.mask = outer;
        read_variables(self);
    }

    fn instruction(&mut self, value: Value, inst: Inst, end: usize) {
        let [a, b, _] = inst.args;
        let id = match inst.op {
            Op::Unary(_) | Op::Binary(_) | Op::Select => {
                // A constant shift is one instruction, so the emitter must see it.
                let count = matches!(inst.op, Op::Binary(Binary::Shl | Binary::Shr))
                    .then(|| self.kernel.constant(b));
                let mut args: Vec<Id> =
                    inst.operands().iter().map(|&operand| self.get(operand)).collect();
                if let Some(Some(count)) = count {
                    args[1] = self.constant(inst.ty, count);
                }
                self.node(Work::Pure(inst.op), inst.ty, &args)
            }
            Op::Load(column) if Some(column.set) == self.own => {
                self.read(self.address(column), inst.ty)
            }
            Op::Index(axis) if self.sum_steps.is_none() => {
                let place = &self.plan.indices[usize::from(axis)];
                let offset = (*place).unwrap_or_else(|| self.plan.reserve_lanes(Type::I32).offset);
                self.plan.indices[usize::from(axis)] = Some(offset);
                self.read(Address::Frame(offset), Type::I32)
            }
            Op::Received(channel) => self.receive(channel, inst.ty),
            Op::Store(column) => return self.store(column, a),
            Op::LoadAt(_) | Op::Fetch(_) => return self.far_read(value, inst, end),
            Op::Accumulate(cell, reduce) => return self.accumulate(cell, reduce, a, b),
            Op::Check(fault) => {
                let holds = self.get(a);
                let fails = self.not(holds);
                let detail = inst.operands().get(1).map(|&detail| self.value_in_frame(detail));
                return self.when(fails, |lowering| {
                    if let Some(sound) = lowering.sound {
                        let before = lowering.read(sound, Type::Bool);
                        let spared = lowering.not(lowering.mask);
                        let after = lowering.binary(Binary::And, before, spared);
                        lowering.write(sound, after);
                    }
                    lowering.call(Call::Fail { fault, detail })
                });
            }
            Op::Remove => return self.call(Call::Remove),
            Op::Reach(column, reach) => return self.plan.reach.push((column.component, reach)),
            _ => return self.pair_instruction(value, inst, end),
        };
        self.ids.insert(value, id);
    }

    fn address(&self, column: Column) -> Address {
        Address::Batch(self.columns.lanes[column.component as usize].offset)
    }

    fn store(&mut self, column: Column, value: Value) {
        let (address, mut value) = (self.address(column), self.get(value));
        // Lanes past the last particle may hold anything, but inactive nodes must stay zero.
        if self.mask != self.live || self.kernel.dimension(column.set) > 0 {
            let old = self.read(address, self.kernel.type_of(column));
            value = self.select(self.mask, value, old);
        }
        self.write(address, value);
        self.plan.stores.push(column);
    }

    fn receive(&mut self, channel: u32, ty: Type) -> Id {
        while self.plan.received.len() < self.received.len() {
            let offset = self.plan.reserve(VECTOR * BATCH);
            self.plan.received.push(offset);
        }
        let (plane, lane) = super::sums::find(self.received, super::Content::Channel(channel));
        self.node(Work::Unpack(Vectors::Frame(self.plan.received[plane]), lane), ty, &[])
    }

    fn call(&mut self, call: Call) {
        let mask = self.in_frame(self.mask).offset;
        self.steps.push(Step::Call(self.plan.calls.len()));
        self.plan.calls.push((call, mask));
    }

    /// The distance from the item's node to an index, if that is a constant.
    fn fixed_distance(&self, index: &[Value]) -> Option<NodeIndex> {
        let (kernel, mut distance) = (self.kernel, [0; 3]);
        for (axis, &value) in index.iter().enumerate() {
            let is_own = |value: Value| kernel[value].op == Op::Index(axis as u8);
            let number = |value: Value| kernel.constant(value).map(|bits| bits.0 as i32);
            distance[axis] = match (kernel[value].op, kernel[value].args) {
                _ if is_own(value) => 0,
                (Op::Binary(Binary::Add), [a, b, _] | [b, a, _]) if is_own(a) => number(b)?,
                (Op::Binary(Binary::Sub), [a, b, _]) if is_own(a) => number(b)?.wrapping_neg(),
                _ => return None,
            };
        }
        let is_near =
            distance.iter().all(|axis| (-NEIGHBOUR_DISTANCE..NEIGHBOUR_DISTANCE).contains(axis));
        (is_near && self.sum_steps.is_none()).then_some(distance)
    }

    /// Reads a table or another node, together with the later reads of the same entry or node.
    fn far_read(&mut self, value: Value, inst: Inst, end: usize) {
        let source = |op: Op| match op {
            Op::Fetch(cell) => Some((None, cell.table, cell.component)),
            Op::LoadAt(column) => Some((Some(column.set), 0, column.component)),
            _ => None,
        };
        let (set, table, _) = source(inst.op).expect("a far read");
        let distance =
            set.filter(|_| set == self.own).and_then(|_| self.fixed_distance(inst.operands()));
        let index: Vec<Lanes> = match distance {
            Some(_) => Vec::new(),
            None => inst.operands().iter().map(|&operand| self.value_in_frame(operand)).collect(),
        };
        let (mut values, mut results) = (Vec::new(), Vec::new());
        for (other, read) in self.siblings(value, end) {
            if let Some((_, _, component)) = source(read.op)
                .filter(|from| (from.0, from.1, read.args) == (set, table, inst.args))
            {
                values.push(other);
                results.push((component, self.plan.reserve_lanes(read.ty)));
            }
        }
        if set.is_some() && set == self.own {
            self.plan.far_reads.extend(results.iter().map(|result| result.0));
            self.plan.far_reads.sort_unstable();
            self.plan.far_reads.dedup();
        }
        match (set, distance) {
            (_, Some(distance)) => {
                self.plan.neighbours.extend(results.iter().map(|&(n, lanes)| (n, distance, lanes)))
            }
            (Some(set), None) => self.call(Call::LoadAt { set, index, results: results.clone() }),
            (None, None) => {
                self.call(Call::Fetch { table, index: index[0], results: results.clone() })
            }
        }
        for (value, (_, lanes)) in values.into_iter().zip(results) {
            let id = self.read(Address::Frame(lanes.offset), lanes.ty);
            self.ids.insert(value, id);
        }
    }

    fn accumulate(&mut self, cell: summand_ir::Cell, reduce: Reduce, index: Value, term: Value) {
        if self.uniforms.contains_key(&index) {
            let lanes = self.plan.reserve_lanes(self.kernel[term].ty);
            let (term, total) = (self.get(term), self.read(Address::Frame(lanes.offset), lanes.ty));
            let combined = self.node(Work::Combine(reduce), lanes.ty, &[total, term]);
            let total = self.select(self.mask, combined, total);
            self.write(Address::Frame(lanes.offset), total);
            return self.plan.totals.push(Total { cell, reduce, index, lanes });
        }
        let (index, term) =
            (self.value_in_frame(index), (cell.component, self.value_in_frame(term)));
        let key = (cell.table, reduce, index);
        match (self.steps.last(), self.plan.calls.last_mut()) {
            (Some(Step::Call(_)), Some((Call::Accumulate { table, reduce, index, terms }, _)))
                if (*table, *reduce, *index) == key =>
            {
                terms.push(term);
            }
            _ => {
                self.call(Call::Accumulate { table: cell.table, reduce, index, terms: vec![term] })
            }
        }
    }
}
