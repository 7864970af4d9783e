//! Folds constants, shares repeats, forwards stores and flattens small branches.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Rewrite;
use super::dead_code::remove_dead_code;
use super::hoist::hoist_from_sums;
use crate::builder::Folded;
use crate::{Binary, Column, Inst, Kernel, Op, Type, Unary, Value};

/// The most work, in simple operations, that is cheaper to do for all items than to branch round.
const FLAT_COST: usize = 32;

/// Simplifies a scheduled kernel until it stops shrinking. Calls are inlined.
pub fn simplify(kernel: &Kernel) -> Kernel {
    let round = |kernel: &Kernel| hoist_from_sums(&remove_dead_code(&Simplifier::run(kernel)));
    let mut kernel = round(kernel);
    loop {
        let next = round(&kernel);
        if next.insts.len() >= kernel.insts.len() {
            return next;
        }
        kernel = next;
    }
}

struct Simplifier<'a> {
    rewrite: Rewrite<'a>,
    closers: Vec<usize>,
    /// The values in scope, by how they are computed.
    available: FxHashMap<Inst, Value>,
    /// What the item's columns are known to hold.
    memory: FxHashMap<Column, Value>,
    own: Option<u32>,
    /// The condition of the flattened branches around the current instruction.
    guard: Option<Value>,
}

impl Simplifier<'_> {
    fn run(kernel: &Kernel) -> Kernel {
        let mut simplifier = Simplifier {
            rewrite: Rewrite::new(kernel),
            closers: kernel.closers(),
            available: FxHashMap::default(),
            memory: FxHashMap::default(),
            own: None,
            guard: None,
        };
        for (domain, range) in kernel.phases() {
            simplifier.available.clear();
            simplifier.memory.clear();
            simplifier.own = kernel.set_of(domain);
            simplifier.block(range);
        }
        simplifier.rewrite.new
    }

    fn block(&mut self, range: Range<usize>) {
        let old = self.rewrite.old;
        let mut at = range.start;
        while at < range.end {
            let value = Value(at as u32);
            at = match old[value].op {
                Op::If => self.branch(at),
                Op::Loop | Op::Sum => {
                    self.rewrite.copy(value);
                    let body = at + 1..self.closers[at];
                    self.forget_stores(body.clone());
                    self.scope(body.clone());
                    self.rewrite.copy(Value(body.end as u32));
                    body.end + 1
                }
                Op::Call(_) => {
                    self.block(at + 1..self.closers[at]);
                    self.closers[at] + 1
                }
                _ => {
                    self.rewrite.map[at] = self.instruction(self.rewrite.translated(value));
                    at + 1
                }
            };
        }
    }

    /// A block whose values go out of scope.
    fn scope(&mut self, range: Range<usize>) {
        let (first, memory) = (self.rewrite.new.insts.len(), self.memory.clone());
        self.block(range.clone());
        for inst in &self.rewrite.new.insts[first..] {
            self.available.remove(inst);
        }
        self.memory = memory;
        self.forget_stores(range);
    }

    fn forget_stores(&mut self, range: Range<usize>) {
        for inst in &self.rewrite.old.insts[range] {
            if let Op::Store(column) = inst.op {
                self.memory.remove(&column);
            }
        }
    }

    fn branch(&mut self, at: usize) -> usize {
        let old = self.rewrite.old;
        let (divider, after) = (self.closers[at], old.after(&self.closers, at));
        let (first, second) = (at + 1..divider, divider + 1..self.closers[divider]);
        let condition = self.rewrite.translated(Value(at as u32)).args[0];
        let phis = old.walk(second.end + 1..after);
        let cost =
            old.insts[at + 1..second.end].iter().map(flat_cost).fold(0, usize::saturating_add);

        if let Some(known) = self.rewrite.new.constant(condition) {
            self.block(if known.is_true() { first } else { second });
            for (phi, inst) in phis {
                self.rewrite.map[phi.index()] =
                    self.rewrite.map[inst.args[usize::from(!known.is_true())].index()];
            }
        } else if cost <= FLAT_COST {
            let (outer, inverse) = (self.guard, self.logic(Op::Unary(Unary::Not), &[condition]));
            for (arm, taken) in [(first, condition), (second, inverse)] {
                self.guard =
                    Some(outer.map_or(taken, |outer| {
                        self.logic(Op::Binary(Binary::And), &[outer, taken])
                    }));
                self.block(arm);
            }
            self.guard = outer;
            for (phi, _) in phis {
                let Inst { ty, args: [a, b, _], .. } = self.rewrite.translated(phi);
                self.rewrite.map[phi.index()] =
                    self.shared(Inst::new(Op::Select, ty, &[condition, a, b]));
            }
        } else {
            self.rewrite.copy(Value(at as u32));
            for arm in [first, second] {
                self.scope(arm.clone());
                self.rewrite.copy(Value(arm.end as u32));
            }
            for (phi, _) in phis {
                let inst = self.rewrite.translated(phi);
                let same = inst.args[0] == inst.args[1];
                self.rewrite.map[phi.index()] =
                    if same { inst.args[0] } else { self.rewrite.new.push(inst) };
            }
        }
        after
    }

    fn instruction(&mut self, mut inst: Inst) -> Value {
        match inst.op {
            Op::Argument | Op::Result => inst.args[0],
            Op::Load(column) if Some(column.set) == self.own => self.load(column),
            Op::Store(column) => {
                if let Some(guard) = self.guard {
                    let (ty, old) = (self.rewrite.new.type_of(column), self.load(column));
                    inst.args[0] =
                        self.shared(Inst::new(Op::Select, ty, &[guard, inst.args[0], old]));
                }
                let changes = self.memory.insert(column, inst.args[0]) != Some(inst.args[0]);
                if changes { self.rewrite.new.push(inst) } else { Value::NONE }
            }
            Op::Check(_) | Op::Only => {
                if let Some(guard) = self.guard {
                    let untaken = self.logic(Op::Unary(Unary::Not), &[guard]);
                    inst.args[0] = self.logic(Op::Binary(Binary::Or), &[untaken, inst.args[0]]);
                }
                let holds =
                    self.rewrite.new.constant(inst.args[0]).is_some_and(|bits| bits.is_true());
                if holds { Value::NONE } else { self.shared(inst) }
            }
            Op::Load(_)
            | Op::LoadAt(_)
            | Op::Fetch(_)
            | Op::Index(_)
            | Op::Step(_)
            | Op::Tap(..)
            | Op::Received(_)
            | Op::Moment(_) => self.shared(inst),
            op if op.is_pure() => self.shared(inst),
            _ => self.rewrite.new.push(inst),
        }
    }

    fn load(&mut self, column: Column) -> Value {
        let new = &mut self.rewrite.new;
        *self
            .memory
            .entry(column)
            .or_insert_with(|| new.push(Inst::new(Op::Load(column), new.type_of(column), &[])))
    }

    fn logic(&mut self, op: Op, operands: &[Value]) -> Value {
        self.shared(Inst::new(op, Type::Bool, operands))
    }

    /// An instruction that gives the same result wherever it is in scope.
    fn shared(&mut self, inst: Inst) -> Value {
        let mut inst = match self.rewrite.new.fold(inst) {
            Folded::Existing(value) => return value,
            Folded::New(inst) => inst,
        };
        if let Some(simpler) = self.algebra(inst) {
            return simpler;
        }
        if matches!(inst.op, Op::Binary(op) if op.commutes()) && inst.args[0] > inst.args[1] {
            inst.args.swap(0, 1);
        }
        *self.available.entry(inst).or_insert_with(|| self.rewrite.new.push(inst))
    }

    /// Rewrites that are exact, but for the sign of a zero.
    fn algebra(&mut self, inst: Inst) -> Option<Value> {
        use {Binary::*, Unary::*};
        let new = &self.rewrite.new;
        let [a, b, c] = inst.args;
        let under = |op: Unary, value: Value| {
            new.insts
                .get(value.index())
                .filter(|inst| inst.op == Op::Unary(op))
                .map(|inst| inst.args[0])
        };
        let binary = |op, a, b| Inst::new(Op::Binary(op), inst.ty, &[a, b]);
        let simpler = match (inst.op, under(Neg, a), under(Neg, b)) {
            (Op::Unary(Cast), ..) if new[a].ty == inst.ty => return Some(a),
            (Op::Unary(op @ (Neg | Not)), ..) => return under(op, a),
            (Op::Binary(And | Or | Min | Max), ..) if a == b => return Some(a),
            (Op::Binary(Add), _, Some(b)) => binary(Sub, a, b),
            (Op::Binary(Add), Some(a), _) => binary(Sub, b, a),
            (Op::Binary(Sub), _, Some(b)) => binary(Add, a, b),
            (Op::Binary(Mul), Some(a), Some(b)) => binary(Mul, a, b),
            (Op::Binary(Mul), ..) if a == b => binary(Mul, under(Abs, a)?, under(Abs, a)?),
            (Op::Select, ..)
                if inst.ty == Type::Bool
                    && (new.constant(b).is_some() || new.constant(c).is_some()) =>
            {
                let (constant, other) = new.constant(b).map_or((c, b), |_| (b, c));
                let is_true = new.constant(constant)?.is_true();
                let test =
                    if (constant == b) == is_true { a } else { self.logic(Op::Unary(Not), &[a]) };
                binary(if is_true { Or } else { And }, test, other)
            }
            (Op::Select, ..) => Inst::new(Op::Select, inst.ty, &[under(Not, a)?, c, b]),
            _ => return None,
        };
        Some(self.shared(simpler))
    }
}

/// What it costs to run an instruction for the items that do not need it.
fn flat_cost(inst: &Inst) -> usize {
    use {Binary::*, Unary::*};
    match inst.op {
        Op::Const(_) | Op::Param(_) | Op::If | Op::Else | Op::End | Op::Load(_) => 0,
        Op::Unary(Exp | Ln | Sin | Cos | Tanh) | Op::Binary(Pow | Atan2) | Op::LoadAt(_) => 24,
        Op::Unary(Sqrt) | Op::Binary(Div | Rem) | Op::Fetch(_) => 4,
        Op::Loop | Op::Sum | Op::Moment(_) | Op::Accumulate(..) | Op::Remove => usize::MAX,
        _ => 1,
    }
}
