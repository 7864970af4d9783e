//! Seeded random programs.

mod action;
mod expression;
mod scene;

use std::collections::BTreeMap;

use fastrand::Rng;
use summand_runtime::Escape;

use self::expression::{bounded, clamped, joined};
use crate::program::*;

/// A power of two, so that a mask keeps an index inside.
const TABLE_LENGTH: i32 = 4;

/// A kernel that filters nodes never adds to this table, so that the filter may read it.
const UNCHANGED_TABLE: usize = 1;

trait Dice {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T;
    fn one_in(&mut self, n: usize) -> bool;
}

impl Dice for Rng {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.usize(..choices.len())].clone()
    }

    fn one_in(&mut self, n: usize) -> bool {
        self.usize(..n) == 0
    }
}

/// With `crowd`, the first set has that many particles, on a larger mesh.
pub fn program(seed: u64, crowd: Option<usize>) -> Program {
    let mut rng = Rng::with_seed(seed);
    let is_narrow = rng.bool();
    let mut program = scene::scene(&mut rng, crowd, is_narrow);
    let other = if program.position == Type::F32 { Type::F64 } else { Type::F32 };
    let mut reals = vec![program.position; 2];
    reals.extend(rng.one_in(3).then_some(other));
    let mut kernels: Vec<Kernel> = Vec::new();
    for _ in 0..rng.usize(if is_narrow { 3 } else { 1 }..=4) {
        if !kernels.is_empty() && rng.one_in(4) {
            kernels.push(rng.pick(&kernels));
            continue;
        }
        let generator = Generator {
            rng: rng.fork(),
            program: &program,
            columns: columns(program.position, program.dimension),
            reals: &reals,
            is_narrow,
            kernel: Kernel::default(),
            open: Vec::new(),
            kept: Vec::new(),
            unstored: Vec::new(),
            gathered: None,
            adds: false,
            names: 0,
        };
        kernels.push(generator.kernel());
    }
    program.kernels = kernels;
    program
}

/// A local that later statements can use.
#[derive(Clone)]
struct Kept {
    set: Option<usize>,
    kind: Kind,
    value: Expr,
    /// Storing a sum into nodes changes which are active, so only chosen stores may do it.
    is_sum: bool,
}

/// What an expression can see.
#[derive(Clone, Default)]
struct Scope {
    set: Option<usize>,
    /// The stencil of the sum around it.
    stencil: Option<usize>,
    /// Each with whether it may be changed.
    locals: Vec<(Name, Kind, bool)>,
    /// A column that it must not depend on, and so no local either.
    hidden: Option<usize>,
    /// Whether it is a grid's `where`, which must also hold on nodes that become active later.
    filters_nodes: bool,
}

impl Scope {
    fn of(set: usize) -> Self {
        Self { set: Some(set), ..Self::default() }
    }
}

struct Generator<'a> {
    rng: Rng,
    program: &'a Program,
    columns: Vec<Kind>,
    /// The precisions to choose from.
    reals: &'a [Type],
    /// Whether to keep to one set, one grid and three columns, so that statements collide and the
    /// schedule has much to get wrong.
    is_narrow: bool,
    kernel: Kernel,
    /// The stencils in use, each with whether its particles have moved.
    open: Vec<(usize, bool)>,
    kept: Vec<Kept>,
    /// Sums into nodes that wait to be stored, each with the number of its statement.
    unstored: Vec<(usize, Kept)>,
    /// The stencil of the current statement's latest gather.
    gathered: Option<usize>,
    /// Whether the current statement adds to a table so far.
    adds: bool,
    names: usize,
}

impl Generator<'_> {
    fn kernel(mut self) -> Kernel {
        self.kernel.releases = self.rng.one_in(4).then(|| self.any_grid());
        for set in 0..self.kernel.filters.len() {
            let scope = Scope { filters_nodes: set >= FIRST_GRID, ..Scope::of(set) };
            self.kernel.filters[set] = self.rng.one_in(5).then(|| self.condition(&scope));
        }
        for _ in 0..self.rng.pick(&[1, 1, 2]) {
            (0..self.rng.pick(&[0, 1, 1, 1, 1, 2])).for_each(|_| self.weigh());
            (0..self.rng.usize(1..=if self.is_narrow { 10 } else { 6 }))
                .for_each(|_| self.statement());
            while !self.unstored.is_empty() {
                self.store_sum();
            }
            while let Some((stencil, moved)) = self.open.pop() {
                if moved && self.program.grids[0].periodic.contains(&true) {
                    self.note_move(self.kernel.stencils[stencil].particles);
                }
                self.kernel.statements.push(Statement::Finish { stencil, moved });
            }
        }
        self.kernel
    }

    fn name(&mut self) -> Name {
        self.names += 1;
        self.names
    }

    fn any_particles(&mut self) -> usize {
        usize::from(!self.is_narrow && self.rng.one_in(4))
    }

    fn any_grid(&mut self) -> usize {
        FIRST_GRID + usize::from(!self.is_narrow && self.rng.one_in(4))
    }

    fn any_kind(&mut self) -> Kind {
        if self.is_narrow && !self.rng.one_in(10) {
            return rough(self.program.position);
        }
        let real = self.rng.pick(self.reals);
        let others = [real, Type::I32, Type::U32, Type::Bool];
        if self.rng.bool() { rough(real) } else { exact(self.rng.pick(&others)) }
    }

    /// A column for values of this kind. Few are used, so that statements meet.
    fn column(&mut self, kind: Kind) -> usize {
        let mut fitting = self.columns_for(kind);
        fitting.retain(|&column| column < POSITION && self.columns[column] == kind);
        let count = self.rng.pick(&[2, fitting.len()]);
        self.rng.pick(&fitting[..count])
    }

    fn weigh(&mut self) {
        let (particles, grid) = (self.any_particles(), self.any_grid());
        let width = self.rng.pick(&[1, 2, 2, 2, 3, 3, 3, 3, 3, 4, 4, 4, 5, 6]);
        if self.program.particles[particles].0 == Escape::Clamp {
            self.note_move(particles);
        }
        let number = self.kernel.stencils.len();
        self.kernel.stencils.push(Stencil { particles, grid, width, order: self.rng.usize(0..=2) });
        self.kernel.statements.push(Statement::Weigh(number));
        self.open.push((number, false));
    }

    fn note_move(&mut self, set: usize) {
        for (stencil, moved) in &mut self.open {
            *moved |= self.kernel.stencils[*stencil].particles == set;
        }
    }

    fn statement(&mut self) {
        let (particles, grid) = (self.any_particles(), self.any_grid());
        match self.rng.usize(0..16) {
            0..=5 if !self.open.is_empty() => self.scatter(),
            6 | 7 => {
                let set = self.rng.pick(&[particles, grid]);
                let (reduce, kind) = self.reduction();
                let (term, name) = (self.expression(&Scope::of(set), kind, 2), self.name());
                let statement = Statement::Reduce { set, reduce, term, ty: kind.ty, name };
                self.kernel.statements.push(statement);
                let total = finite(kind.ty, reduce, Node::Kept(None, name, kind.ty).into());
                self.kept.push(Kept { set: None, kind, value: total, is_sum: false });
            }
            8 if self.rng.one_in(3) => {
                let addition = self.addition(&Scope::default());
                self.kernel.statements.push(Statement::Once(addition));
            }
            8 => {
                let (kind, name) = (self.any_kind(), self.name());
                let value = bounded(kind, self.expression(&Scope::default(), kind, 3));
                self.kernel.statements.push(Statement::Uniform(name, value));
                let value = Node::Kept(None, name, kind.ty).into();
                self.kept.push(Kept { set: None, kind, value, is_sum: false });
            }
            choice => self.each(if choice % 5 < 3 { particles } else { grid }),
        }
        while !self.unstored.is_empty() && !self.rng.one_in(5) {
            self.store_sum();
        }
    }

    /// A way to reduce, and terms that it suits.
    fn reduction(&mut self) -> (Reduce, Kind) {
        let (kind, extreme) = (self.any_kind(), self.rng.pick(&[Reduce::Min, Reduce::Max]));
        match kind.ty {
            Type::Bool => (Reduce::Sum, kind),
            ty if ty.is_real() && kind.exact => (extreme, kind),
            _ => (self.rng.pick(&[Reduce::Sum, Reduce::Sum, extreme]), kind),
        }
    }

    fn scatter(&mut self) {
        let stencil = self.rng.pick(&self.open).0;
        let Stencil { particles, grid, .. } = self.kernel.stencils[stencil];
        let (sum, kind) = self.sum(&Scope::of(particles), stencil, false);
        // A sum that only other terms use keeps its nodes active until the kernel ends.
        let is_stored = !self.rng.one_in(10);
        for &(name, ty, _) in &sum.terms {
            let value = finite(ty, sum.reduce, Node::Kept(Some(grid), name, ty).into());
            let kept = Kept { set: Some(grid), kind, value, is_sum: true };
            self.unstored.extend(is_stored.then(|| (self.kernel.statements.len(), kept.clone())));
            self.kept.push(kept);
        }
        self.kernel.statements.push(Statement::Scatter { sum, reach: BTreeMap::new() });
    }

    /// `= Σ` or `+= Σ`, of one sum or of two.
    fn store_sum(&mut self) {
        let mut sums = vec![self.unstored.remove(0)];
        let Kept { set, kind, .. } = sums[0].1;
        let partner = self.unstored.iter().position(|(_, sum)| (sum.set, sum.kind) == (set, kind));
        sums.extend(partner.filter(|_| self.rng.one_in(4)).map(|at| self.unstored.remove(at)));
        let (set, column) = (set.expect("a sum is of a grid"), self.column(kind));

        let adds = self.rng.one_in(3);
        let mut value = match adds {
            true => Some(field(set, column)),
            false => (self.rng.one_in(6))
                .then(|| self.leaf(&Scope { hidden: Some(column), ..Scope::of(set) }, kind)),
        };
        for (n, (statement, sum)) in sums.into_iter().enumerate() {
            if let Statement::Scatter { reach, .. } = &mut self.kernel.statements[statement] {
                reach.entry(column).or_insert(if adds || n > 0 {
                    Reach::Extend
                } else {
                    Reach::Replace
                });
            }
            value =
                Some(value.map_or(sum.value.clone(), |so_far| joined(kind.ty, so_far, sum.value)));
        }
        let value = value.expect("there is a sum");
        let value = if self.rng.one_in(4) { value } else { bounded(kind, value) };
        let actions = vec![Action::Store(column, value)];
        self.kernel.statements.push(Statement::Each { set, actions, overwrites: Vec::new() });
    }

    fn each(&mut self, set: usize) {
        let mut scope = Scope::of(set);
        (self.gathered, self.adds) = (None, false);
        let (mut actions, mut overwrites) = (Vec::new(), Vec::new());
        for _ in 0..self.rng.usize(1..=if self.is_narrow { 2 } else { 3 }) {
            let kind = self.any_kind();
            let column = self.column(kind);
            if set >= FIRST_GRID && self.rng.one_in(3) {
                let value =
                    self.expression(&Scope { hidden: Some(column), ..Scope::of(set) }, kind, 2);
                actions.push(Action::Store(column, bounded(kind, value)));
                overwrites.extend(self.kernel.filters[set].is_none().then_some(column));
            } else {
                self.action(&mut scope, 0, &mut actions);
            }
        }
        if self.rng.bool() {
            // A local that is the same for all nodes would not be zero on inactive ones.
            let (kind, name) = (self.any_kind(), self.name());
            let (own, other) = (field(set, self.column(kind)), self.expression(&scope, kind, 1));
            actions.push(Action::Keep(name, bounded(kind, joined(kind.ty, own, other))));
            // Nor would that of a statement without a store, on nodes that become active later.
            let column = self.column(kind);
            actions.push(Action::Store(column, field(set, column)));
            let value = Node::Kept(Some(set), name, kind.ty).into();
            self.kept.push(Kept { set: Some(set), kind, value, is_sum: false });
        }
        self.kernel.statements.push(Statement::Each { set, actions, overwrites });
    }
}

/// The minimum or maximum of nothing is infinite.
fn finite(ty: Type, reduce: Reduce, total: Expr) -> Expr {
    if ty.is_real() && reduce != Reduce::Sum { clamped(ty, total, -16.0, 16.0) } else { total }
}
