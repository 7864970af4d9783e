//! Random expressions that are finite and well conditioned.

use super::scene::number;
use super::{Dice, Generator, Scope, TABLE_LENGTH, UNCHANGED_TABLE};
use crate::number::GUARD;
use crate::program::Binary::*;
use crate::program::Unary::*;
use crate::program::*;

const BOOL: Kind = exact(Type::Bool);
const INT: Kind = exact(Type::I32);

pub fn clamped(ty: Type, x: Expr, low: f64, high: f64) -> Expr {
    binary(Min, binary(Max, x, literal(ty, low)), literal(ty, high))
}

fn guarded(ty: Type, x: Expr) -> Expr {
    binary(Add, unary(Abs, x), literal(ty, GUARD))
}

/// A value of moderate size, so that chains of statements do not overflow.
pub fn bounded(kind: Kind, x: Expr) -> Expr {
    match kind {
        Kind { ty, .. } if !ty.is_real() => x,
        Kind { ty, exact: true } => clamped(ty, x, -16.0, 16.0),
        Kind { ty, .. } => binary(Div, x.clone(), guarded(ty, binary(Mul, x, literal(ty, 0.5)))),
    }
}

/// A value that depends on both, whatever constants fold.
pub fn joined(ty: Type, a: Expr, b: Expr) -> Expr {
    binary(if ty == Type::Bool { Xor } else { Add }, a, b)
}

fn serves(given: Kind, wanted: Kind) -> bool {
    given.ty == wanted.ty && (given.exact || !wanted.exact)
}

impl Generator<'_> {
    pub fn expression(&mut self, scope: &Scope, kind: Kind, depth: usize) -> Expr {
        if depth == 0 || self.rng.one_in(6) {
            return self.leaf(scope, kind);
        }
        let depth = depth - 1;
        match self.rng.usize(0..16) {
            0 | 1 => {
                let test = self.expression(scope, BOOL, depth);
                let [a, b] = [(); 2].map(|()| self.expression(scope, kind, depth));
                if self.rng.bool() { Node::If(test, a, b) } else { Node::Select(test, a, b) }.into()
            }
            2 => self.far_read(scope, kind, depth),
            4 | 5 if self.is_narrow => self.far_read(scope, kind, depth),
            3 if kind != BOOL => self.cast(scope, kind, depth),
            _ if kind == BOOL => self.truth(scope, depth),
            _ if kind.ty.is_int() => self.integer(scope, kind, depth),
            _ if kind.exact || self.rng.one_in(10) => self.exact_real(scope, kind.ty, depth),
            _ => self.rough_real(scope, kind.ty, depth),
        }
    }

    /// A condition that is not known while the kernel is recorded.
    pub fn condition(&mut self, scope: &Scope) -> Expr {
        let captured = Node::Captured(Type::Bool, self.rng.bool().into());
        binary(Xor, self.expression(scope, BOOL, 2), captured.into())
    }

    pub fn columns_for(&self, wanted: Kind) -> Vec<usize> {
        let fitting = (0..self.columns.len()).filter(|&n| serves(self.columns[n], wanted));
        fitting.take(if self.is_narrow { 3 } else { usize::MAX }).collect()
    }

    pub fn leaf(&mut self, scope: &Scope, kind: Kind) -> Expr {
        let value = number(&mut self.rng, kind);
        let special = self.rng.pick(&[0.0, 1.0, if kind.ty.is_real() { -1.0 } else { 1.0 }, value]);
        let constant =
            self.rng.pick(&[literal(kind.ty, special), Node::Captured(kind.ty, value).into()]);
        let mut choices = vec![constant];
        let paired = scope.stencil.map(|stencil| self.kernel.stencils[stencil].grid);
        for set in scope.set.into_iter().chain(paired) {
            for _ in 0..2 {
                let column = self.rng.pick(&self.columns_for(kind));
                choices.extend((scope.hidden != Some(column)).then(|| field(set, column)));
            }
            if set >= FIRST_GRID && kind == INT {
                choices.push(Node::Index { grid: set, axis: self.axis() }.into());
            }
        }
        if paired.is_some() && kind.ty == self.program.position {
            choices.push(Node::Offset(self.axis()).into());
            choices.extend((!kind.exact).then(|| self.weight(scope)));
        }
        if scope.hidden.is_none() {
            let locals = scope.locals.iter().filter(|local| serves(local.1, kind));
            choices.extend(locals.map(|local| Node::Local(local.0).into()));
            let kept = self.kept.iter().filter(|kept| {
                let is_own = kept.set == scope.set && !kept.is_sum;
                serves(kept.kind, kind) && (is_own || kept.set.is_none() || kept.set == paired)
            });
            choices.extend(kept.map(|kept| kept.value.clone()));
        }
        self.rng.pick(&choices)
    }

    pub fn axis(&mut self) -> usize {
        self.rng.usize(0..self.program.dimension)
    }

    fn weight(&mut self, scope: &Scope) -> Expr {
        let stencil = self.kernel.stencils[scope.stencil.expect("a weight is in a sum")];
        let order = self.rng.usize(0..=stencil.order);
        Node::Weight((0..order).map(|_| self.axis()).collect()).into()
    }

    pub fn table_index(&mut self, scope: &Scope) -> Expr {
        let last = f64::from(TABLE_LENGTH - 1);
        binary(And, self.expression(scope, INT, 1), literal(Type::I32, last))
    }

    fn far_read(&mut self, scope: &Scope, kind: Kind, depth: usize) -> Expr {
        let entry = ENTRY.iter().position(|&column| serves(column, kind));
        if let Some(column) = entry.filter(|_| scope.filters_nodes || self.rng.bool()) {
            let table = if scope.filters_nodes { UNCHANGED_TABLE } else { self.rng.usize(0..2) };
            if self.rng.bool() {
                return Node::Entry { table, column, index: self.table_index(scope) }.into();
            }
            // Only the branch keeps this read from failing.
            let index = self.leaf(scope, INT);
            let unsigned = Node::Cast(Type::U32, index.clone()).into();
            let inside = binary(Less, unsigned, literal(Type::U32, TABLE_LENGTH.into()));
            let entry = Node::Entry { table, column, index }.into();
            return Node::If(inside, entry, self.leaf(scope, kind)).into();
        }
        if scope.filters_nodes {
            return self.leaf(scope, kind);
        }
        let paired = scope.stencil.map(|stencil| self.kernel.stencils[stencil].grid);
        let here = paired.or(scope.set).filter(|&set| set >= FIRST_GRID);
        let grid = here.filter(|_| !self.rng.one_in(4)).unwrap_or(self.any_grid());
        let (is_fixed, axes) = (self.rng.bool(), 0..self.program.dimension);
        let coordinate = |axis| {
            let step = match is_fixed {
                true => literal(Type::I32, self.rng.pick(&[-1.0, 0.0, 0.0, 1.0, 2.0, -9.0])),
                false => self.expression(scope, INT, depth.min(1)),
            };
            let op = self.rng.pick(&[Add, Sub]);
            here.map_or(step.clone(), |grid| binary(op, Node::Index { grid, axis }.into(), step))
        };
        let index = axes.map(coordinate).collect();
        Node::FieldAt { grid, column: self.rng.pick(&self.columns_for(kind)), index }.into()
    }

    fn cast(&mut self, scope: &Scope, kind: Kind, depth: usize) -> Expr {
        let ty = self.any_kind().ty;
        let from = Kind { ty, exact: kind.exact || !ty.is_real() };
        let mut value = self.expression(scope, from, depth);
        if ty.is_int() && kind.ty.is_real() {
            value = binary(Rem, value, literal(ty, 5.0));
        }
        Node::Cast(kind.ty, value).into()
    }

    fn truth(&mut self, scope: &Scope, depth: usize) -> Expr {
        let kind = exact(self.any_kind().ty);
        let [a, b] = [(); 2].map(|()| self.expression(scope, kind, depth));
        match kind.ty {
            Type::Bool if self.rng.one_in(4) => unary(Not, a),
            Type::Bool => binary(self.rng.pick(&[And, Or, Xor]), a, b),
            _ => binary(self.rng.pick(&[Less, Less, LessOrEqual, Equal]), a, b),
        }
    }

    fn integer(&mut self, scope: &Scope, kind: Kind, depth: usize) -> Expr {
        let [a, b] = [(); 2].map(|()| self.expression(scope, kind, depth));
        match self.rng.usize(0..8) {
            0 => unary(self.rng.pick(&[Neg, Abs, Not]), a),
            1 => {
                let quotient = binary(self.rng.pick(&[Div, Rem]), a.clone(), b.clone());
                Node::If(binary(Equal, b, literal(kind.ty, 0.0)), a, quotient).into()
            }
            _ => binary(self.rng.pick(&[Add, Sub, Mul, Min, Max, And, Or, Xor, Shl, Shr]), a, b),
        }
    }

    /// The sign of a zero may be lost, so it is never copied.
    fn sign(&mut self, scope: &Scope, ty: Type) -> Expr {
        let x = self.leaf(scope, exact(ty));
        Node::Select(binary(Equal, x.clone(), literal(ty, 0.0)), literal(ty, -2.0), x).into()
    }

    /// Operations that IEEE rounds in one way.
    fn exact_real(&mut self, scope: &Scope, ty: Type, depth: usize) -> Expr {
        let [a, b] = [(); 2].map(|()| self.expression(scope, exact(ty), depth));
        match self.rng.usize(0..10) {
            0 | 1 => unary(self.rng.pick(&[Neg, Abs, Floor, Ceil, Trunc, Round]), a),
            2 => unary(self.rng.pick(&[Sqrt, Exponent, Mantissa]), guarded(ty, a)),
            3 => unary(PowerOfTwo, unary(Floor, clamped(ty, a, -3.0, 3.0))),
            // `abs` keeps the product from being fused into a sum.
            4 => unary(Abs, binary(Mul, a, b)),
            5 => binary(Div, a, guarded(ty, b)),
            6 => binary(CopySign, a, self.sign(scope, ty)),
            _ => binary(self.rng.pick(&[Add, Sub, Min, Max]), a, b),
        }
    }

    fn rough_real(&mut self, scope: &Scope, ty: Type, depth: usize) -> Expr {
        let [a, b] = [(); 2].map(|()| self.expression(scope, rough(ty), depth));
        match self.rng.usize(0..24) {
            0..=2 => unary(self.rng.pick(&[Neg, Neg, Abs, Sin, Cos, Tanh]), a),
            3 => unary(self.rng.pick(&[Sqrt, Ln]), guarded(ty, a)),
            4 => unary(Exp, clamped(ty, a, -4.0, 2.0)),
            5 => binary(Pow, guarded(ty, a), clamped(ty, b, -2.0, 1.5)),
            6 if self.rng.bool() => binary(Atan2, a, guarded(ty, b)),
            6 => binary(Atan2, guarded(ty, a), b),
            7 => binary(CopySign, a, self.sign(scope, ty)),
            8 | 9 => binary(Div, a, guarded(ty, b)),
            10 => {
                // The arm that is not taken would be NaN.
                let x = self.leaf(scope, exact(ty));
                let partial = unary(self.rng.pick(&[Sqrt, Ln]), x.clone());
                Node::If(binary(Less, literal(ty, GUARD), x), partial, a).into()
            }
            _ => binary(self.rng.pick(&[Add, Add, Sub, Sub, Mul, Mul, Mul, Min, Max]), a, b),
        }
    }

    /// A term of the kind that transfers have, which the compiler can split.
    pub fn linear_term(&mut self, scope: &Scope, reads_node: bool, depth: usize) -> Expr {
        let ty = self.program.position;
        let outside = Scope { stencil: None, ..scope.clone() };
        let coefficient = self.expression(&outside, rough(ty), 1);
        let offset: Expr = Node::Offset(self.axis()).into();
        if depth > 0 && self.rng.bool() {
            let a = self.linear_term(scope, reads_node, depth - 1);
            return match self.rng.usize(0..8) {
                0 => unary(Neg, a),
                1 => binary(Div, a, guarded(ty, coefficient)),
                2 => binary(Mul, a, self.linear_term(scope, false, 0)),
                3 => binary(Mul, a, binary(Add, coefficient, offset)),
                _ => {
                    let b = self.linear_term(scope, reads_node, depth - 1);
                    binary(self.rng.pick(&[Add, Sub]), a, b)
                }
            };
        }
        let mut factors = vec![coefficient];
        factors.extend((!self.rng.one_in(8)).then(|| self.weight(scope)));
        factors.extend(self.rng.one_in(3).then(|| offset.clone()));
        factors.extend(self.rng.one_in(8).then(|| unary(self.rng.pick(&[Abs, Cos]), offset)));
        if reads_node && !self.rng.one_in(6) {
            let grid = self.kernel.stencils[scope.stencil.expect("a term is in a sum")].grid;
            let kept = self.kept.iter().filter(|kept| kept.set == Some(grid) && kept.kind.ty == ty);
            let mut choices: Vec<Expr> = kept.map(|kept| kept.value.clone()).collect();
            choices.extend(self.columns_for(rough(ty)).into_iter().map(|n| field(grid, n)));
            factors.push(self.rng.pick(&choices));
        }
        self.rng.shuffle(&mut factors);
        factors.into_iter().reduce(|a, b| binary(Mul, a, b)).expect("a term has a coefficient")
    }
}
