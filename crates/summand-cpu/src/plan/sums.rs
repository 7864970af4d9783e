//! Lowers the sums over a stencil: the patch, the general loop, and moments and spreads.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use summand_ir::{Binary, Bits, Column, Inst, Op, Reduce, Relation, SetKind, Type, Value};

use super::lower::Lowering;
use super::separable::{Program, Weights};
use super::{Address, Content, Id, Patch, Plane, StencilOp, Step, Vectors, Work};
use crate::batch::{BATCH, VECTOR};

/// The separable weights of each content of a patch. Only contents of one kind share a plane:
/// indices or not, of one type, and reduced in one way.
type Uses = BTreeMap<((bool, Type, Reduce), Content), BTreeSet<Value>>;

/// The plane and the lane that hold something.
pub(super) fn find(planes: &[Plane], content: Content) -> (usize, usize) {
    let lane = |plane: &Plane| plane.contents.iter().position(|&held| held == content);
    planes
        .iter()
        .enumerate()
        .find_map(|(n, plane)| Some((n, lane(plane)?)))
        .expect("the patch holds all that sums use")
}

impl Lowering<'_> {
    pub fn patch(&self) -> &Patch {
        self.plan.patch.as_ref().expect("a phase with sums has a patch")
    }

    /// Packs what the phase's sums read and write into planes.
    pub fn lay_out_patch(&mut self, phase: Range<usize>) {
        let kernel = self.kernel;
        let is_sum = |inst: &&Inst| matches!(inst.op, Op::Sum | Op::Moment(_) | Op::Spread(_));
        let Some(stencil) =
            kernel.insts[phase.clone()].iter().find(is_sum).map(|inst| inst.args[0])
        else {
            return;
        };
        let (relation, Relation::Stencil { grid, width, .. }) = kernel.relation_of(stencil);
        let SetKind::Grid { dimension, block } = kernel.sets[grid as usize].kind else {
            unreachable!("a verified relation has a grid")
        };
        let (mut gathered, mut scattered) = (Uses::new(), Uses::new());
        for inst in &kernel.insts[phase] {
            let (uses, (ty, reduce), content) = match inst.op {
                Op::Load(Column { set, component }) | Op::Moment(Column { set, component })
                    if set == grid =>
                {
                    (&mut gathered, (inst.ty, Reduce::Sum), Content::Component(component))
                }
                Op::Index(axis) => (&mut gathered, (inst.ty, Reduce::Sum), Content::Index(axis)),
                Op::Deposit(n) | Op::Spread(n) => {
                    let channel = kernel.channels[n as usize];
                    (&mut scattered, (channel.ty, channel.reduce), Content::Channel(n))
                }
                _ => continue,
            };
            let kind = (matches!(content, Content::Index(_)), ty, reduce);
            uses.entry((kind, content)).or_default().extend(inst.operands().get(1));
        }
        let ty = kernel[kernel[stencil].args[0]].ty;
        let mut patch = Patch {
            relation,
            ty,
            dimension: dimension.into(),
            width: width.into(),
            tile: block.into(),
            corner: [(); 3].map(|()| self.plan.reserve(VECTOR)),
            start: self.plan.reserve_lanes(ty).offset,
            gathered: Vec::new(),
            scattered: Vec::new(),
            occupied: 0,
        };
        let nodes = patch.nodes();
        // Rows are scanned a word at a time, which may run past the last.
        patch.occupied = self.plan.reserve(nodes + size_of::<u64>());
        for (planes, contents) in
            [(&mut patch.gathered, gathered), (&mut patch.scattered, scattered)]
        {
            // A plane pays for the weights of all its lanes, so those with the same go together.
            let mut contents: Vec<_> = contents.iter().collect();
            contents.sort_by_key(|&(&(kind, _), weights)| (kind, Reverse(weights.len()), weights));
            for alike in contents.chunk_by(|a, b| a.0.0 == b.0.0) {
                let (_, ty, reduce) = alike[0].0.0;
                for lanes in alike.chunks(VECTOR / ty.size()) {
                    let contents = lanes.iter().map(|lane| lane.0.1).collect();
                    planes.push(Plane {
                        offset: self.plan.reserve(nodes * VECTOR),
                        ty,
                        reduce,
                        contents,
                    });
                }
            }
        }
        self.plan.patch = Some(patch);
    }

    /// Numbers each particle's first node in the patch. Whatever its position, the stencil then
    /// lies inside the patch: that is what keeps the machine code within the frame.
    fn locate(&mut self, first: &[Value]) {
        let Some(patch) = self.plan.patch.clone() else { return };
        let (ty, mut number, mut last) = (patch.ty, None, 0.0);
        for (axis, &first) in first.iter().enumerate() {
            let stride = (patch.stride(axis) / VECTOR) as f64;
            let (first, corner) =
                (self.get(first), self.read(Address::Uniform(patch.corner[axis]), ty));
            let steps = self.binary(Binary::Sub, first, corner);
            number = Some(number.map_or(steps, |number| {
                let stride = self.constant(ty, Bits::real(ty, stride));
                let nodes = self.binary(Binary::Mul, steps, stride);
                self.binary(Binary::Add, nodes, number)
            }));
            last += (patch.tile - 1) as f64 * stride;
        }
        // The maximum drops NaN. Adding this power of two leaves a whole number in the low bits.
        let magic = if ty == Type::F32 { 2f64.powi(23) } else { 2f64.powi(52) };
        let bounds = [(Binary::Max, 0.0), (Binary::Min, last), (Binary::Add, magic)];
        let start = bounds.into_iter().fold(
            number.expect("a stencil has an axis"),
            |number, (op, bound)| {
                let bound = self.constant(ty, Bits::real(ty, bound));
                self.binary(op, bound, number)
            },
        );
        self.write(Address::Frame(patch.start), start);
    }

    /// A sum that did not split: its term is computed for one node of every stencil at a time.
    pub fn sum(&mut self, at: usize) {
        let body = at + 1..self.closers[at];
        let inside = self.siblings(Value(at as u32 + 1), body.end);
        let mut totals = Vec::new();
        for &(term, inst) in &inside {
            let Op::Term(reduce) = inst.op else { continue };
            let place = Address::Frame(self.plan.reserve_lanes(inst.ty).offset);
            let nothing = self.constant(inst.ty, reduce.identity(inst.ty));
            self.write(place, nothing);
            totals.push((term, inst, reduce, place));
        }
        let steps = [(); 3].map(|()| self.plan.reserve(VECTOR));
        self.sum_steps = Some(steps);
        let body = self.nested(|lowering| {
            lowering.block(body);
            for &(_, inst, reduce, place) in &totals {
                let (term, total) = (lowering.get(inst.args[0]), lowering.read(place, inst.ty));
                let total = lowering.node(Work::Combine(reduce), inst.ty, &[total, term]);
                lowering.write(place, total);
            }
            lowering.deposit(&inside);
        });
        self.sum_steps = None;
        self.steps.push(Step::EachNode { steps, body });
        for (term, inst, _, place) in totals {
            let total = self.read(place, inst.ty);
            self.ids.insert(term, total);
        }
    }

    fn deposit(&mut self, sum: &[(Value, Inst)]) {
        for Plane { offset, ty, reduce, contents } in self.patch().scattered.clone() {
            let term = |&content: &Content| {
                let deposits = |inst: &Inst| matches!(inst.op, Op::Deposit(n) if content == Content::Channel(n));
                sum.iter().find(|(_, inst)| deposits(inst)).map(|(_, inst)| inst.args[0])
            };
            let terms: Vec<Option<Value>> = contents.iter().map(term).collect();
            if terms.iter().any(Option::is_some) {
                let terms = terms.into_iter().map(|term| term.map(|term| self.get(term))).collect();
                self.pack(Vectors::Patch(offset), ty, Some(reduce), terms);
            }
        }
    }

    /// Turns values into one vector for each item. Lanes without a value change nothing.
    fn pack(&mut self, to: Vectors, ty: Type, reduce: Option<Reduce>, mut lanes: Vec<Option<Id>>) {
        lanes.resize(VECTOR / ty.size(), None);
        let nothing = self.constant(ty, reduce.unwrap_or(Reduce::Sum).identity(ty));
        let lane = |id: Option<Id>| match (id, reduce) {
            (Some(id), Some(_)) => self.select(self.mask, id, nothing),
            _ => id.unwrap_or(nothing),
        };
        let args: Vec<Id> = lanes.into_iter().map(lane).collect();
        self.node(Work::Pack(to, reduce), ty, &args);
    }

    pub fn pair_instruction(&mut self, value: Value, inst: Inst, end: usize) {
        let id = match inst.op {
            Op::Stencil(_) => return self.locate(inst.operands()),
            Op::Spread(_) => return self.spreads.push(inst),
            Op::Load(column) => self.node_input(Content::Component(column.component), inst.ty),
            Op::Index(axis) => self.node_input(Content::Index(axis), inst.ty),
            Op::Step(axis) => self.step(axis),
            Op::Tap(axis, step) => {
                let ty = self.patch().ty;
                let (current, own) =
                    (self.step(axis), self.constant(ty, Bits::real(ty, step.into())));
                let is_own =
                    self.node(Work::Pure(Op::Binary(Binary::Equal)), Type::Bool, &[current, own]);
                let (a, b) = (self.get(inst.args[0]), self.get(inst.args[1]));
                self.select(is_own, a, b)
            }
            Op::Moment(_) => {
                if !self.moments.contains_key(&value) {
                    self.take_moments(value, end);
                }
                let (offset, lane) = self.moments[&value];
                self.node(Work::Unpack(Vectors::Frame(offset), lane), inst.ty, &[])
            }
            // The rest are lowered with their loop, sum, moment or spread.
            _ => return,
        };
        self.ids.insert(value, id);
    }

    fn step(&mut self, axis: u8) -> Id {
        let steps = self.sum_steps.expect("a verified step is in a sum");
        self.read(Address::Uniform(steps[usize::from(axis)]), self.patch().ty)
    }

    fn node_input(&mut self, content: Content, ty: Type) -> Id {
        let (plane, lane) = find(&self.patch().gathered, content);
        self.node(Work::Unpack(Vectors::Patch(self.patch().gathered[plane].offset), lane), ty, &[])
    }

    fn weights(&self, separable: Value) -> Weights {
        self.kernel[separable].operands().iter().map(|&row| self.kernel.row(row)).collect()
    }

    /// Takes at once this moment and the later ones of its block whose weights are known by now.
    fn take_moments(&mut self, first: Value, end: usize) {
        let mut planes: BTreeMap<usize, BTreeMap<Weights, Vec<(Value, usize)>>> = BTreeMap::new();
        for (moment, inst) in self.siblings(first, end) {
            let Op::Moment(column) = inst.op else { continue };
            let weights = self.weights(inst.args[1]);
            let is_known = |value: &Value| *value < first || self.uniforms.contains_key(value);
            if !self.moments.contains_key(&moment)
                && weights.iter().flat_map(|row| &row.0).all(is_known)
            {
                let (plane, lane) =
                    find(&self.patch().gathered, Content::Component(column.component));
                planes.entry(plane).or_default().entry(weights).or_default().push((moment, lane));
            }
        }
        let mut program = Program::new(self);
        for (plane, moments) in planes {
            let offset = program.lowering.patch().gathered[plane].offset;
            let results = program.gather(offset, moments.keys().cloned().collect());
            for (weights, users) in moments {
                let place = program.lowering.plan.reserve(VECTOR * BATCH);
                program.ops.push(StencilOp::SetVector(place, results[&weights]));
                program
                    .lowering
                    .moments
                    .extend(users.into_iter().map(|(moment, lane)| (moment, (place, lane))));
            }
        }
        let ops = program.ops;
        self.push_stencil(ops);
    }

    /// Runs the phase's spreads, and notes where its stencils start.
    pub fn finish_scatter(&mut self) {
        let Some(patch) = self.plan.patch.clone().filter(|patch| !patch.scattered.is_empty())
        else {
            return;
        };
        let mut planes: BTreeMap<usize, BTreeMap<Weights, Vec<Option<Id>>>> = BTreeMap::new();
        for inst in std::mem::take(&mut self.spreads) {
            let Op::Spread(channel) = inst.op else { continue };
            let (plane, lane) = find(&patch.scattered, Content::Channel(channel));
            let coefficient = self.get(inst.args[2]);
            let lanes = planes
                .entry(plane)
                .or_default()
                .entry(self.weights(inst.args[1]))
                .or_insert_with(|| vec![None; 4]);
            lanes[lane] = Some(
                lanes[lane]
                    .map_or(coefficient, |other| self.binary(Binary::Add, other, coefficient)),
            );
        }
        let mut program = Program::new(self);
        for (plane, terms) in planes {
            let packed = |(weights, lanes)| {
                let place = program.lowering.plan.reserve(VECTOR * BATCH);
                program.lowering.pack(Vectors::Frame(place), patch.ty, None, lanes);
                (weights, place)
            };
            let terms = terms.into_iter().map(packed).collect();
            program.scatter(patch.scattered[plane].offset, terms);
        }
        let mut ops = program.ops;
        ops.push(StencilOp::Occupy);
        self.push_stencil(ops);
    }

    fn push_stencil(&mut self, ops: Vec<StencilOp>) {
        let mask = (self.mask != self.live).then(|| self.in_frame(self.mask).offset);
        self.steps.push(Step::Stencil { mask, ops });
    }
}
