//! Random bodies of statements and of sums.

use summand_runtime::Escape;

use super::expression::{bounded, clamped, joined};
use super::scene::STEPS_IN_A_CELL;
use super::{Dice, Generator, Scope, UNCHANGED_TABLE, finite};
use crate::program::*;

const DEEPEST: usize = 3;

impl Generator<'_> {
    /// Appends something to do, inside `nesting` branches and loops.
    pub fn action(&mut self, scope: &mut Scope, nesting: usize, actions: &mut Vec<Action>) {
        let set = scope.set.expect("an action is of a set");
        let (has_effects, nests) = (scope.stencil.is_none(), self.rng.usize(..DEEPEST) >= nesting);
        let open = self.open.iter().map(|open| open.0);
        let stencils: Vec<usize> =
            open.filter(|&stencil| self.kernel.stencils[stencil].particles == set).collect();
        match self.rng.usize(0..16) {
            0 | 1 if nests => {
                let test = self.condition(scope);
                let (first, second) = (self.rng.usize(1..=3), self.rng.usize(0..=2));
                let [first, second] =
                    [first, second].map(|n| self.block(scope.clone(), nesting, n));
                actions.push(Action::If(test, first, second));
            }
            2 if nests => {
                self.assign(scope, actions);
                let count = self.expression(scope, exact(Type::I32), 1);
                let count = binary(Binary::And, count, literal(Type::I32, 3.0));
                let (counter, mut inner, length) =
                    (self.name(), scope.clone(), self.rng.usize(1..=3));
                inner.locals.push((counter, exact(Type::I32), false));
                actions.push(Action::Repeat {
                    counter,
                    count,
                    body: self.block(inner, nesting, length),
                });
            }
            3 if has_effects => actions.push(self.addition(scope)),
            4 | 5 if has_effects && set < FIRST_GRID => actions.push(self.movement(scope, set)),
            6..=10 if has_effects && !stencils.is_empty() => {
                // A statement changes stencil only where the compiler can cut it in two.
                let must_keep = self.gathered.filter(|_| nesting > 0 || self.adds);
                let stencil = must_keep.unwrap_or(self.rng.pick(&stencils));
                self.gathered = Some(stencil);
                self.gather(scope, stencil, actions);
            }
            6..=13 if has_effects => {
                let (kind, depth) = (self.any_kind(), self.rng.usize(0..=4));
                let (column, mut value) = (self.column(kind), self.expression(scope, kind, depth));
                // Otherwise it might overwrite the column, which changes what a later `+= Σ` does.
                if set >= FIRST_GRID && nesting == 0 {
                    value = joined(kind.ty, field(set, column), value);
                }
                actions.push(Action::Store(column, bounded(kind, value)));
            }
            _ => self.assign(scope, actions),
        }
    }

    fn block(&mut self, mut scope: Scope, nesting: usize, length: usize) -> Vec<Action> {
        let mut actions = Vec::new();
        (0..length).for_each(|_| self.action(&mut scope, nesting + 1, &mut actions));
        actions
    }

    /// Declares a local, or changes one.
    fn assign(&mut self, scope: &mut Scope, actions: &mut Vec<Action>) {
        let old = self.rng.choice(scope.locals.clone()).filter(|old| old.2 && !self.rng.one_in(4));
        let local = old.unwrap_or_else(|| (self.name(), self.any_kind(), true));
        let ((name, kind, _), depth) = (local, self.rng.usize(0..=3));
        let value = self.expression(scope, kind, depth);
        actions.push(Action::Let(name, if depth == 0 { value } else { bounded(kind, value) }));
        scope.locals.extend(old.is_none().then_some(local));
    }

    pub fn addition(&mut self, scope: &Scope) -> Action {
        self.adds = true;
        let ty = self.any_kind().ty;
        let column = ENTRY.iter().position(|kind| kind.ty == ty).expect("an entry has every type");
        let value = bounded(ENTRY[column], self.expression(scope, ENTRY[column], 2));
        let filters_nodes = self.kernel.filters[FIRST_GRID..].iter().any(Option::is_some);
        let table = self.rng.usize(0..if filters_nodes { UNCHANGED_TABLE } else { 2 });
        Action::Add { table, column, index: self.table_index(scope), value }
    }

    /// Moves a particle by whole steps, up to some cells.
    fn movement(&mut self, scope: &Scope, set: usize) -> Action {
        let (ty, axis, grid) = (self.program.position, self.axis(), &self.program.grids[0]);
        let steps = self.expression(scope, exact(Type::I32), 2);
        let steps = Node::Cast(ty, binary(Binary::Rem, steps, literal(Type::I32, 5.0))).into();
        let stride = self.rng.pick(&[1.0, 5.0, 24.0]) * grid.spacing / f64::from(STEPS_IN_A_CELL);
        let distance = binary(Binary::Mul, steps, literal(ty, stride));
        let mut x = binary(Binary::Add, field(set, POSITION + axis), distance);
        if self.program.particles[set].0 == Escape::Fail && !grid.periodic[axis] {
            x = clamped(ty, x, grid.origin[axis], grid.origin[axis] + grid.length(axis));
        }
        self.note_move(set);
        Action::Store(POSITION + axis, x)
    }

    fn gather(&mut self, scope: &mut Scope, stencil: usize, actions: &mut Vec<Action>) {
        let (sum, kind) = self.sum(scope, stencil, true);
        actions.push(Action::Gather(sum.clone()));
        for (name, ty, _) in sum.terms {
            let total = bounded(kind, finite(ty, sum.reduce, Node::Local(name).into()));
            actions.push(Action::Let(name, total));
            actions.push(Action::Store(self.column(kind), Node::Local(name).into()));
            scope.locals.push((name, kind, true));
        }
    }

    /// A sum, and the kind of its results.
    pub fn sum(&mut self, outer: &Scope, stencil: usize, gathers: bool) -> (Sum, Kind) {
        let locals = outer.locals.iter().map(|&(name, kind, _)| (name, kind, false)).collect();
        let mut scope = Scope { stencil: Some(stencil), locals, ..outer.clone() };
        let (is_linear, mut prelude) = (self.rng.bool(), Vec::new());
        let (reduce, kind) =
            if is_linear { (Reduce::Sum, rough(self.program.position)) } else { self.reduction() };
        if !is_linear && self.rng.one_in(3) {
            self.assign(&mut scope, &mut prelude);
            self.action(&mut scope, 1, &mut prelude);
        }
        let count = if self.is_narrow { 1 } else { self.rng.pick(&[1, 1, 2, 3, 5]) };
        let term = |_| {
            let reads_node = gathers || self.rng.one_in(30);
            let term = match is_linear {
                true => self.linear_term(&scope, reads_node, 2),
                false => self.expression(&scope, kind, 2),
            };
            (self.name(), kind.ty, term)
        };
        (Sum { stencil, reduce, prelude, terms: (0..count).map(term).collect() }, kind)
    }
}
