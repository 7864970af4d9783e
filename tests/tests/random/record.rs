//! Runs a program on a device, through the interface that the macros expand to.

use std::array::from_fn;
use std::collections::BTreeMap;
use std::rc::Rc;

use summand_ir::record::{self, emit};
use summand_ir::{Bits, Op, Traced, TracedBool, TracedInt, TracedScalar, Value};
use summand_math::{Bool, Lift, Number, Origin, Vector};
use summand_runtime::staging::{self, Ambient, TableView};
use summand_runtime::{Device, Float, Result, Site};

use crate::program::*;
use crate::stencil::{self, AnyPair, AnyStencil, Bundle};
use crate::storage::{Entry, Item, Storage, slot};

/// The sets and tables after each kernel.
pub fn run(device: &Device, program: &Program) -> Result<Vec<Vec<Rows>>> {
    match (program.position, program.dimension) {
        (Type::F32, 1) => run_typed::<f32, 1>(device, program),
        (Type::F32, 2) => run_typed::<f32, 2>(device, program),
        (Type::F32, _) => run_typed::<f32, 3>(device, program),
        (_, 1) => run_typed::<f64, 1>(device, program),
        (_, 2) => run_typed::<f64, 2>(device, program),
        _ => run_typed::<f64, 3>(device, program),
    }
}

fn run_typed<T: Float, const D: usize>(
    device: &Device,
    program: &Program,
) -> Result<Vec<Vec<Rows>>> {
    let (mut storage, mut states) = (Storage::<T, D>::new(device, program)?, Vec::new());
    for kernel in &program.kernels {
        if let Some(grid) = kernel.releases {
            storage.grids[grid - FIRST_GRID].release()?;
        }
        let site = Site { name: "random", file: file!(), line: line!() };
        staging::launch(site, || Recorder::record(&storage, kernel))?;
        states.push(storage.read()?);
    }
    Ok(states)
}

/// Evaluates `$body` with `$host` as the Rust type of `$ty`.
macro_rules! typed {
    ($ty:expr, $host:ident => $body:expr) => {
        typed!($ty, $host => $body, F32 f32, F64 f64, I32 i32, U32 u32, Bool bool)
    };
    ($ty:expr, $host:ident => $body:expr, $($variant:ident $rust:ty),+) => {
        match $ty {
            $(Type::$variant => {
                type $host = $rust;
                $body
            })+
            Type::Void => unreachable!("no field is void"),
        }
    };
}

/// Evaluates `$body` with `$index` as the index of a set of either kind.
macro_rules! on_set {
    ($recorder:expr, $set:expr, $index:ident => $body:expr) => {
        if $set < FIRST_GRID {
            let $index = $recorder.particles[$set];
            $body
        } else {
            let $index = $recorder.grids[$set - FIRST_GRID];
            $body
        }
    };
}

type Integer = TracedInt<i32>;
type Locals = BTreeMap<Name, Value>;

struct Recorder<T: Float, const D: usize> {
    particles: Vec<stencil::Particle<T, D>>,
    grids: Vec<stencil::Node<T, D>>,
    tables: Vec<TableView<Entry, T>>,
    stencils: BTreeMap<usize, Rc<dyn AnyStencil<T, D>>>,
    types: Vec<Type>,
    /// The set of the current statement.
    set: usize,
}

impl<T: Float, const D: usize> Recorder<T, D> {
    const REAL: Ambient<Traced<T>> = Ambient::REAL;

    fn record(storage: &Storage<T, D>, kernel: &Kernel) {
        let mut recorder = Self {
            particles: storage.particles.iter().map(stencil::Particle::bind).collect(),
            grids: storage.grids.iter().map(stencil::Node::bind).collect(),
            tables: Vec::new(),
            stencils: BTreeMap::new(),
            types: Item::<T, D>::types(),
            set: 0,
        };
        staging::uniform();
        let lift = |table| Lift::<Traced<T>>::lift(table, Origin::Argument);
        recorder.tables = storage.tables.iter().map(lift).collect();
        let mut locals = Locals::new();
        for (set, filter) in kernel.filters.iter().enumerate() {
            let Some(filter) = filter else { continue };
            on_set!(recorder, set, index => index.lazily());
            let condition = TracedBool::wrap(recorder.value(filter, &locals, None));
            match set.checked_sub(FIRST_GRID) {
                Some(grid) => recorder.grids[grid] = recorder.grids[grid].filtered(condition),
                None => recorder.particles[set] = recorder.particles[set].filtered(condition),
            }
        }
        for statement in &kernel.statements {
            recorder.statement(kernel, statement, &mut locals);
        }
    }

    fn statement(&mut self, kernel: &Kernel, statement: &Statement, locals: &mut Locals) {
        let indices = |stencil: usize| {
            let Stencil { particles, grid, .. } = kernel.stencils[stencil];
            (self.particles[particles], self.grids[grid - FIRST_GRID])
        };
        match statement {
            &Statement::Weigh(stencil) => {
                let ((p, i), Stencil { width, order, .. }) =
                    (indices(stencil), kernel.stencils[stencil]);
                self.stencils.insert(stencil, stencil::weigh(p, i, width, order).into());
            }
            Statement::Finish { stencil, .. } => {
                let (p, i) = indices(*stencil);
                self.stencils[stencil].finish(p, i);
            }
            &Statement::Each { set, ref actions, .. } => {
                self.set = set;
                on_set!(self, set, index => index.statement());
                self.actions(actions, locals, None);
            }
            Statement::Scatter { sum, .. } => {
                let terms = &mut |pair: &dyn AnyPair| self.terms(sum, locals, pair);
                let totals = self.stencils[&sum.stencil].scatter(sum.reduce, terms);
                locals.extend(sum.terms.iter().map(|term| term.0).zip(totals.values()));
            }
            &Statement::Reduce { set, reduce, ref term, name, .. } => {
                let term = || Bundle::from_iter([self.value(term, locals, None)]);
                let total = on_set!(self, set, index => index.reduce(reduce, term));
                locals.extend(total.values().map(|total| (name, total)));
            }
            Statement::Uniform(name, value) => {
                staging::uniform();
                locals.insert(*name, self.value(value, locals, None));
            }
            Statement::Once(action) => {
                staging::once();
                self.action(action, locals, None);
            }
        }
    }

    fn terms(&self, sum: &Sum, locals: &Locals, pair: &dyn AnyPair) -> Bundle {
        let mut locals = locals.clone();
        self.actions(&sum.prelude, &mut locals, Some(pair));
        sum.terms.iter().map(|term| self.value(&term.2, &locals, Some(pair))).collect()
    }

    fn actions(&self, actions: &[Action], locals: &mut Locals, pair: Option<&dyn AnyPair>) {
        actions.iter().for_each(|action| self.action(action, locals, pair));
    }

    fn action(&self, action: &Action, locals: &mut Locals, pair: Option<&dyn AnyPair>) {
        let value = |expr: &Node| self.value(expr, locals, pair);
        let changed = assigned(std::slice::from_ref(action), locals);
        let state = |locals: &Locals| changed.iter().map(|name| locals[name]).collect::<Bundle>();
        let block = |actions: &[Action], mut locals: Locals| {
            self.actions(actions, &mut locals, pair);
            state(&locals)
        };
        match action {
            Action::Let(name, expr) | Action::Keep(name, expr) => {
                let value = value(expr);
                locals.insert(*name, value);
            }
            &Action::Store(column, ref expr) => {
                let value = value(expr);
                on_set!(self, self.set, index => typed!(self.types[column], Host => {
                    index.write::<Host, T>(Self::REAL, slot(column), TracedScalar::wrap(value));
                }));
            }
            Action::Add { table, column, index, value: expr } => {
                let (table, index, value) = (self.tables[*table], value(index), value(expr));
                let mut entry = table.zero();
                let mut columns = 0..;
                entry = summand_ir::map_scalars(entry, |zero, _| {
                    if columns.next() == Some(*column) { value } else { zero }
                });
                table.add(Integer::wrap(index), entry);
            }
            Action::If(test, first, second) => {
                let merged = TracedBool::wrap(value(test))
                    .branch(|| block(first, locals.clone()), || block(second, locals.clone()));
                locals.extend(changed.iter().copied().zip(merged.values()));
            }
            Action::Repeat { counter, count, body } => {
                let count = Integer::wrap(value(count));
                let step = |(round, carried): (Integer, Bundle)| {
                    let mut inner = locals.clone();
                    inner.insert(*counter, round.value());
                    inner.extend(changed.iter().copied().zip(carried.values()));
                    (round + Integer::whole(1), block(body, inner))
                };
                let start = (Integer::whole(0), state(locals));
                let (_, last) = TracedBool::repeat(start, |(round, _)| round.less(count), step);
                locals.extend(changed.iter().copied().zip(last.values()));
            }
            Action::Gather(sum) => {
                let terms = &mut |pair: &dyn AnyPair| self.terms(sum, locals, pair);
                let totals = self.stencils[&sum.stencil].gather(sum, terms);
                locals.extend(sum.terms.iter().map(|term| term.0).zip(totals.values()));
            }
        }
    }

    fn value(&self, expr: &Node, locals: &Locals, pair: Option<&dyn AnyPair>) -> Value {
        let value = |expr: &Node| self.value(expr, locals, pair);
        match *expr {
            Node::Literal(ty, number) => record::constant(ty, Bits::real(ty, number)),
            Node::Captured(ty, number) => record::argument(ty, Bits::real(ty, number)),
            Node::Local(name) | Node::Kept(_, name, _) => locals[&name],
            Node::Field { set, column } => {
                on_set!(self, set, index => typed!(self.types[column], Host => {
                    index.read::<Host, T>(Self::REAL, slot(column)).value()
                }))
            }
            Node::FieldAt { grid, column, ref index } => {
                let node = Vector(from_fn(|axis| Integer::wrap(value(&index[axis]))));
                let i = self.grids[grid - FIRST_GRID];
                typed!(self.types[column], Host => {
                    i.read_at::<Host, T>(Self::REAL, slot(column), node).value()
                })
            }
            Node::Index { grid, axis } => self.grids[grid - FIRST_GRID].index().0[axis].value(),
            Node::Entry { table, column, ref index } => {
                let (a, b, c, d, e) = self.tables[table].entry(Integer::wrap(value(index)));
                [a.value(), b.value(), c.value(), d.value(), e.value()][column]
            }
            Node::Weight(ref axes) => pair.expect("a weight is in a sum").weight(axes),
            Node::Offset(axis) => pair.expect("an offset is in a sum").offset(axis),
            Node::Unary(op, ref a) => {
                let a = value(a);
                emit(Op::Unary(op), type_of(a), &[a])
            }
            Node::Cast(ty, ref a) => emit(Op::Unary(Unary::Cast), ty, &[value(a)]),
            Node::Binary(op, ref a, ref b) => record_binary(op, value(a), value(b)),
            Node::Select(ref test, ref a, ref b) => {
                let (test, a, b) = (value(test), value(a), value(b));
                emit(Op::Select, type_of(a), &[test, a, b])
            }
            Node::If(ref test, ref a, ref b) => {
                let arm = |expr| Bundle::from_iter([value(expr)]);
                let merged = TracedBool::wrap(value(test)).branch(|| arm(a), || arm(b));
                merged.values().next().expect("each arm has a value")
            }
        }
    }
}

fn type_of(value: Value) -> Type {
    record::with(|recording| recording.kernel[value].ty)
}

/// Integers divide through their operators, which check the divisor.
fn record_binary(op: Binary, a: Value, b: Value) -> Value {
    type Unsigned = TracedInt<u32>;
    match (op, type_of(a)) {
        (Binary::Div, Type::I32) => (Integer::wrap(a) / Integer::wrap(b)).value(),
        (Binary::Rem, Type::I32) => (Integer::wrap(a) % Integer::wrap(b)).value(),
        (Binary::Div, Type::U32) => (Unsigned::wrap(a) / Unsigned::wrap(b)).value(),
        (Binary::Rem, Type::U32) => (Unsigned::wrap(a) % Unsigned::wrap(b)).value(),
        (_, ty) => emit(Op::Binary(op), if op.compares() { Type::Bool } else { ty }, &[a, b]),
    }
}

/// The locals from outside `actions` that they change.
fn assigned(actions: &[Action], outer: &Locals) -> Vec<Name> {
    let of_action = |action: &Action| match action {
        Action::Let(name, _) if outer.contains_key(name) => vec![*name],
        Action::If(_, first, second) => [assigned(first, outer), assigned(second, outer)].concat(),
        Action::Repeat { body, .. } => assigned(body, outer),
        _ => Vec::new(),
    };
    let mut names: Vec<Name> = actions.iter().flat_map(of_action).collect();
    names.sort_unstable();
    names.dedup();
    names
}
