//! Checks that a kernel is well formed.
//!
//! - Every instruction is in a phase, and regions nest and close within it.
//! - Operands come earlier, are in scope, and have the types that the operation takes.
//! - Sets, columns, tables, relations and channels exist and suit the phase.
//! - Pair operations lie inside a sum, and sums do not nest or hold other effects.
//! - In a scheduled kernel no value crosses a phase, no phase is lazy, and the sums of a phase
//!   share one relation.

use std::ops::Deref;

use crate::{
    Binary, Cell, Column, Domain, Inst, Kernel, MAX_WIDTH, Op, Relation, Type, Unary, Value,
};

/// A kernel that has passed [`verify`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verified(Kernel);

impl Deref for Verified {
    type Target = Kernel;

    fn deref(&self) -> &Kernel {
        &self.0
    }
}

/// How far a kernel has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Values may cross phases.
    Recorded,
    /// Each phase stands alone.
    Scheduled,
}

/// A broken invariant.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(pub String);

type Check<T = ()> = Result<T, &'static str>;

fn demand(holds: bool, otherwise: &'static str) -> Check {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// Checks the invariants above, and names the first instruction that breaks one.
pub fn verify(kernel: Kernel, stage: Stage) -> Result<Verified, Invalid> {
    for (n, relation) in kernel.relations.iter().enumerate() {
        relation_is_sound(&kernel, *relation)
            .map_err(|why| Invalid(format!("relation {n}: {why}")))?;
    }
    let mut walk = Walk {
        kernel: &kernel,
        stage,
        phase: None,
        relation: None,
        open: Vec::new(),
        visible: vec![false; kernel.insts.len()],
        merging: None,
    };
    for (value, inst) in kernel.walk(0..kernel.insts.len()) {
        walk.step(value, inst).map_err(|why| Invalid(format!("v{} = {inst}: {why}", value.0)))?;
    }
    demand(walk.open.is_empty(), "a region is never closed").map_err(|why| Invalid(why.into()))?;
    Ok(Verified(kernel))
}

fn relation_is_sound(kernel: &Kernel, relation: Relation) -> Check {
    let Relation::Stencil { particles, grid, width, position, anchor } = relation;
    demand(particles.max(grid) < kernel.sets.len() as u32, "no such set")?;
    let dimension = kernel.dimension(grid);
    demand(kernel.dimension(particles) == 0, "its first set must be particles")?;
    demand((1..=3).contains(&dimension), "its second set must be a grid")?;
    demand((1..=MAX_WIDTH).contains(&width.into()), "the width is out of range")?;
    let components = &kernel.sets[particles as usize].components;
    let types = |first: u32| components.get(first as usize..first as usize + dimension);
    let uniform = |types: &[Type]| types.iter().all(|&ty| ty.is_real() && ty == types[0]);
    demand(types(position).is_some_and(uniform), "the position must be a real vector")?;
    demand(types(position) == types(anchor), "the anchor must have the position's type")
}

struct Region {
    opener: Value,
    /// Its `else` or `while`.
    divider: Option<Value>,
}

struct Walk<'a> {
    kernel: &'a Kernel,
    stage: Stage,
    phase: Option<(Value, Domain)>,
    /// The relation of the phase's sums.
    relation: Option<u32>,
    open: Vec<Region>,
    visible: Vec<bool>,
    /// The values of each arm of the branch that phis may now merge.
    merging: Option<[Vec<Value>; 2]>,
}

impl Walk<'_> {
    fn step(&mut self, value: Value, inst: Inst) -> Check {
        let merging = self.merging.take();
        for (n, &operand) in inst.operands().iter().enumerate() {
            demand(operand < value, "an operand is not defined yet")?;
            let from_arm = inst.op == Op::Phi
                && merging
                    .as_ref()
                    .is_some_and(|arms| arms.get(n).is_some_and(|arm| arm.contains(&operand)));
            demand(self.visible[operand.index()] || from_arm, "an operand is out of scope")?;
        }
        if inst.op == Op::Phi {
            demand(merging.is_some(), "a phi must follow the end of an if")?;
            self.merging = merging;
        }
        self.structure(value, inst)?;
        self.placement(value, inst)?;
        self.types(inst)?;
        if let (Stage::Scheduled, Op::Sum | Op::Moment(_) | Op::Spread(_)) = (self.stage, inst.op) {
            let relation = self.kernel.relation_of(inst.args[0]).0;
            let is_first = *self.relation.get_or_insert(relation) == relation;
            demand(is_first, "its phase sums over another relation")?;
        }
        // A term's total is known only when its sum ends.
        self.visible[value.index()] = !matches!(inst.op, Op::Term(_));
        Ok(())
    }

    /// Ends the scope of the values from `first` up to `last`, and returns them.
    fn hide(&mut self, first: Value, last: Value) -> Vec<Value> {
        let values = (first.0..last.0).map(Value);
        values.filter(|value| std::mem::take(&mut self.visible[value.index()])).collect()
    }

    fn innermost(&self) -> Option<Op> {
        self.open.last().map(|region| self.kernel[region.opener].op)
    }

    fn structure(&mut self, value: Value, inst: Inst) -> Check {
        if let Some(domain) = inst.op.phase() {
            demand(self.open.is_empty(), "a phase starts inside a region")?;
            let exists = match domain {
                Domain::Once => true,
                Domain::Items(set) => (set as usize) < self.kernel.sets.len(),
                Domain::Outside(relation) => (relation as usize) < self.kernel.relations.len(),
            };
            demand(exists, "no such domain")?;
            if let (Stage::Scheduled, previous) = (self.stage, self.phase) {
                demand(!matches!(inst.op, Op::Lazy(_)), "a lazy phase is left")?;
                self.hide(previous.map_or(value, |phase| phase.0), value);
            }
            (self.phase, self.relation) = (Some((value, domain)), None);
        }
        match inst.op {
            op if op.opens_region() => self.open.push(Region { opener: value, divider: None }),
            Op::Else | Op::While => {
                let owner = if inst.op == Op::Else { Op::If } else { Op::Loop };
                demand(self.innermost() == Some(owner), "it is not directly inside its region")?;
                let region = self.open.last_mut().ok_or("no region is open")?;
                demand(region.divider.replace(value).is_none(), "its region has one already")?;
                if inst.op == Op::Else {
                    let opener = region.opener;
                    self.hide(opener, value);
                }
            }
            Op::End => self.close(value)?,
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, end: Value) -> Check {
        let Region { opener, divider } = self.open.pop().ok_or("no region is open")?;
        let kernel = self.kernel;
        match kernel[opener].op {
            Op::If => {
                let divider = divider.ok_or("an if has no else")?;
                let second = self.hide(divider, end);
                self.merging = Some([self.top_level(opener, divider), second]);
            }
            Op::Loop => {
                divider.ok_or("a loop has no while")?;
                let carries = kernel.insts[opener.index() + 1..].iter();
                let count = carries.take_while(|inst| inst.op == Op::Carry).count();
                self.hide(Value(opener.0 + 1 + count as u32), end);
            }
            Op::Sum => {
                for (value, inst) in kernel.walk(opener.index()..end.index()) {
                    self.visible[value.index()] = matches!(inst.op, Op::Term(_));
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// The values that were in scope at the end of a first arm.
    fn top_level(&self, opener: Value, divider: Value) -> Vec<Value> {
        let (mut open, mut values) = (Vec::new(), Vec::new());
        for (value, inst) in self.kernel.walk(opener.index() + 1..divider.index()) {
            match inst.op {
                Op::End => drop(open.pop()),
                op if op.opens_region() => open.push(op),
                op => {
                    let mut hiding = open.iter().filter(|op| !matches!(op, Op::Call(_)));
                    let escapes = matches!(op, Op::Carry | Op::Term(_));
                    if hiding.nth(usize::from(escapes)).is_none() {
                        values.push(value);
                    }
                }
            }
        }
        values
    }

    fn placement(&self, value: Value, inst: Inst) -> Check {
        let kernel = self.kernel;
        let (start, domain) = self.phase.ok_or("it is in no phase")?;
        let own = kernel.set_of(domain);
        let mut sums = self
            .open
            .iter()
            .filter(|region| region.opener != value && kernel[region.opener].op == Op::Sum);
        let paired = sums.next().map(|sum| {
            let Relation::Stencil { grid, .. } = kernel.relation_of(kernel[sum.opener].args[0]).1;
            grid
        });
        let node_set = paired.or(own).filter(|&set| kernel.dimension(set) > 0);
        let on_axis =
            |axis: u8| node_set.is_some_and(|set| usize::from(axis) < kernel.dimension(set));
        let lazy = matches!(kernel[start].op, Op::Lazy(_));
        let is_check = matches!(inst.op, Op::Check(_));
        demand(!lazy || is_check || !inst.op.has_effect(), "a lazy phase has an effect")?;
        let previous = value.0.checked_sub(1).map(|at| kernel[Value(at)].op);
        let stencil_grid = || {
            let is_stencil = inst
                .operands()
                .first()
                .is_some_and(|&first| matches!(kernel[first].op, Op::Stencil(_)));
            demand(is_stencil && paired.is_none(), "it needs a stencil, outside any sum")?;
            let Relation::Stencil { particles, grid, .. } = kernel.relation_of(inst.args[0]).1;
            demand(own == Some(particles), "it is not in a phase of the stencil's particles")?;
            Ok(grid)
        };
        match inst.op {
            Op::Load(column) => demand([own, paired].contains(&Some(column.set)), "wrong set"),
            Op::Store(column) | Op::Reach(column, _) => {
                demand(own == Some(column.set) && paired.is_none(), "wrong set, or inside a sum")
            }
            Op::Accumulate(..) => demand(paired.is_none(), "it is inside a sum"),
            Op::Remove => demand(own.is_some() && node_set.is_none(), "there is no particle"),
            Op::Index(axis) => demand(on_axis(axis), "there is no such axis of a node"),
            Op::Step(axis) | Op::Tap(axis, _) => {
                demand(paired.is_some() && on_axis(axis), "there is no such axis of a sum")
            }
            Op::Term(_) | Op::Deposit(_) => {
                demand(self.innermost() == Some(Op::Sum), "it is not directly inside a sum")
            }
            Op::Received(_) => demand(paired.is_none() && node_set.is_some(), "there is no node"),
            Op::Only => demand(self.open.is_empty(), "it is inside a region"),
            Op::Carry => {
                demand(matches!(previous, Some(Op::Loop | Op::Carry)), "it must open a loop")
            }
            Op::Next => {
                let after = kernel.insts.get(value.index() + 1).map(|inst| inst.op);
                demand(matches!(after, Some(Op::Next | Op::End)), "it must close a loop")?;
                let own_carry = |carry: Value| {
                    let opener = kernel.walk(0..carry.index() + 1).rfind(|at| at.1.op != Op::Carry);
                    kernel[carry].op == Op::Carry
                        && opener.map(|at| at.0) == self.open.last().map(|region| region.opener)
                };
                let is_own = inst.operands().first().is_some_and(|&carry| own_carry(carry));
                demand(self.innermost() == Some(Op::Loop) && is_own, "it needs its loop's carry")
            }
            Op::Sum | Op::Spread(_) => stencil_grid().map(drop),
            Op::Moment(column) => demand(stencil_grid()? == column.set, "wrong set"),
            _ => Ok(()),
        }
    }

    fn types(&self, inst: Inst) -> Check {
        use Type::{Bool, I32, Void};
        let kernel = self.kernel;
        let ty = inst.ty;
        let given: Vec<Type> = inst.operands().iter().map(|&operand| kernel[operand].ty).collect();
        let first = given.first().copied().unwrap_or(Void);
        let column = |column: Column| -> Check<Type> {
            let set = kernel.sets.get(column.set as usize).ok_or("no such set")?;
            set.components.get(column.component as usize).copied().ok_or("no such component")
        };
        let cell = |cell: Cell| -> Check<Type> {
            let table = kernel.tables.get(cell.table as usize).ok_or("no such table")?;
            table.components.get(cell.component as usize).copied().ok_or("no such component")
        };
        let channel =
            |n: u32| kernel.channels.get(n as usize).map(|c| c.ty).ok_or("no such channel");
        let is = |n: usize, ops: &[Op]| {
            let op = inst.operands().get(n).map(|&operand| kernel[operand].op);
            demand(op.is_some_and(|op| ops.contains(&op)), "an operand is of the wrong kind")
        };
        let (operands, result) = match inst.op {
            Op::Const(_) | Op::Param(_) => {
                (vec![], demand(ty != Void, "it needs a type").map(|()| ty)?)
            }
            Op::Unary(Unary::Cast) => (
                vec![first],
                demand(first != Void && (ty.is_real() || ty.is_int()), "it casts to numbers")
                    .map(|()| ty)?,
            ),
            Op::Unary(op) => {
                (vec![ty], demand(unary_takes(op, ty), "not for this type").map(|()| ty)?)
            }
            Op::Binary(op) => {
                demand(binary_takes(op, first), "not for this type")?;
                (vec![first; 2], if op.compares() { Bool } else { first })
            }
            Op::Select => (vec![Bool, ty, ty], ty),
            Op::Load(at) => (vec![], column(at)?),
            Op::Store(at) => (vec![column(at)?], Void),
            Op::Reach(at, _) => (vec![], column(at).map(|_| Void)?),
            Op::LoadAt(at) => {
                let ty = column(at)?;
                demand(kernel.dimension(at.set) > 0, "it reads a grid")?;
                (vec![I32; kernel.dimension(at.set)], ty)
            }
            Op::Index(_) => (vec![], I32),
            Op::Fetch(at) => (vec![I32], cell(at)?),
            Op::Accumulate(at, _) => (vec![I32, cell(at)?], Void),
            Op::Check(_) => ([Bool, I32][..given.len().clamp(1, 2)].to_vec(), Void),
            Op::Only | Op::If | Op::While => (vec![Bool], Void),
            Op::Phi | Op::Tap(..) => (vec![ty; 2], ty),
            Op::Carry | Op::Argument | Op::Result | Op::Term(_) => (vec![ty], ty),
            Op::Next => (vec![first; 2], Void),
            Op::Stencil(relation) => {
                let relation = kernel.relations.get(relation as usize).ok_or("no such relation")?;
                let Relation::Stencil { particles: set, grid, position: component, .. } = *relation;
                (vec![column(Column { set, component })?; kernel.dimension(grid)], Void)
            }
            Op::Sum => (vec![Void], Void),
            Op::Step(_) => (vec![], demand(ty.is_real(), "it is a real").map(|()| ty)?),
            Op::Deposit(n) => (vec![channel(n)?], Void),
            Op::Received(n) => (vec![], channel(n)?),
            Op::Row if given.len() == 2 => (vec![first, Void], is(1, &[Op::Row]).map(|()| Void)?),
            Op::Row => (vec![first], Void),
            Op::Ramp => (vec![Void], is(0, &[Op::Row]).map(|()| Void)?),
            Op::Separable => {
                (0..given.len().max(1)).try_for_each(|n| is(n, &[Op::Row, Op::Ramp]))?;
                (given.clone(), Void)
            }
            Op::Moment(at) => (vec![Void; 2], is(1, &[Op::Separable]).and(column(at))?),
            Op::Spread(n) => {
                (vec![Void, Void, channel(n)?], is(1, &[Op::Separable]).map(|()| Void)?)
            }
            Op::Phase(_)
            | Op::Lazy(_)
            | Op::Else
            | Op::End
            | Op::Loop
            | Op::Call(_)
            | Op::Remove => (vec![], Void),
        };
        demand(given == operands, "its operands have the wrong types")?;
        demand(ty == result, "its result has the wrong type")
    }
}

fn unary_takes(op: Unary, ty: Type) -> bool {
    match op {
        Unary::Neg | Unary::Abs => ty.is_real() || ty.is_int(),
        Unary::Not => ty == Type::Bool || ty.is_int(),
        _ => ty.is_real(),
    }
}

fn binary_takes(op: Binary, ty: Type) -> bool {
    match op {
        Binary::Pow | Binary::Atan2 | Binary::CopySign => ty.is_real(),
        Binary::Rem | Binary::Shl | Binary::Shr => ty.is_int(),
        Binary::And | Binary::Or | Binary::Xor => ty == Type::Bool || ty.is_int(),
        _ => ty.is_real() || ty.is_int(),
    }
}
