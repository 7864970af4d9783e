//! A scene and its kernels, as data.
//!
//! The IR lends its words for types and operations, and nothing of their meaning.

use std::collections::BTreeMap;
use std::rc::Rc;

pub use summand_ir::{Binary, Reduce, Type, Unary};
use summand_runtime::{Escape, Layout};

/// A type, and whether every device must compute the same bits for it.
///
/// Only exact values decide anything: a comparison, a rounding, an index or a position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind {
    pub ty: Type,
    pub exact: bool,
}

pub const fn exact(ty: Type) -> Kind {
    Kind { ty, exact: true }
}

pub const fn rough(ty: Type) -> Kind {
    Kind { ty, exact: false }
}

/// The column of the first coordinate of the position, which follows the other fields.
pub const POSITION: usize = 20;

/// The columns of every particle and node.
pub fn columns(position: Type, dimension: usize) -> Vec<Kind> {
    let mut columns = [[rough(Type::F32); 5], [rough(Type::F64); 5]].concat();
    columns.extend(TYPES.iter().flat_map(|&ty| [exact(ty); 2]));
    columns.resize(POSITION + dimension, exact(position));
    columns
}

pub const TYPES: [Type; 5] = [Type::F32, Type::F64, Type::I32, Type::U32, Type::Bool];

/// The columns of every table.
pub const ENTRY: [Kind; 5] =
    [rough(Type::F32), rough(Type::F64), exact(Type::I32), exact(Type::U32), exact(Type::Bool)];

/// Sets with lower numbers are particles.
pub const FIRST_GRID: usize = 2;

/// A node's index, or a particle's id followed by zeros.
pub type Key = [i32; 3];

/// The scalars of each item of a set, or of each entry of a table. An `f64` holds any of them.
pub type Rows = BTreeMap<Key, Vec<f64>>;

#[derive(Debug)]
pub struct Program {
    pub dimension: usize,
    pub position: Type,
    pub particles: [(Escape, Rows); 2],
    pub grids: [Grid; 2],
    pub tables: [Rows; 2],
    pub kernels: Vec<Kernel>,
}

#[derive(Debug)]
pub struct Grid {
    pub spacing: f64,
    pub origin: [f64; 3],
    pub cells: [i32; 3],
    pub periodic: [bool; 3],
    pub layout: Layout,
    /// The nodes that the host writes, and so activates.
    pub written: Rows,
}

impl Grid {
    pub fn length(&self, axis: usize) -> f64 {
        f64::from(self.cells[axis]) * self.spacing
    }

    /// The indices along an axis, halo included.
    pub fn span(&self, axis: usize) -> std::ops::Range<i32> {
        let (cells, halo) = (self.cells[axis], summand_ir::HALO);
        if self.periodic[axis] { 0..cells } else { -halo..cells + 1 + halo }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Kernel {
    /// A grid whose written nodes the host releases first.
    pub releases: Option<usize>,
    /// The `where` condition of each set.
    pub filters: [Option<Expr>; 4],
    pub stencils: Vec<Stencil>,
    pub statements: Vec<Statement>,
}

/// A B-spline between a set of particles and a grid.
#[derive(Clone, Copy, Debug)]
pub struct Stencil {
    pub particles: usize,
    pub grid: usize,
    pub width: usize,
    /// The highest derivative that terms use.
    pub order: usize,
}

/// The number of a local.
pub type Name = usize;

#[derive(Clone, Debug)]
pub enum Statement {
    /// Takes the weights of this stencil.
    Weigh(usize),
    /// Ends a transfer. It wraps positions if it `moved` any.
    Finish { stencil: usize, moved: bool },
    /// Runs for each item. It `overwrites` some columns whatever they held, on every node.
    Each { set: usize, actions: Vec<Action>, overwrites: Vec<usize> },
    /// Sums into locals of the nodes, which later statements store into the columns of `reach`.
    Scatter { sum: Sum, reach: BTreeMap<usize, Reach> },
    /// Reduces over a whole set.
    Reduce { set: usize, reduce: Reduce, term: Expr, ty: Type, name: Name },
    /// A local of no set.
    Uniform(Name, Expr),
    /// Adds to a table once.
    Once(Action),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// `= Σ`
    Replace,
    /// `+= Σ`
    Extend,
}

#[derive(Clone, Debug)]
pub struct Sum {
    pub stencil: usize,
    pub reduce: Reduce,
    /// What `Σ { … }` does before its terms.
    pub prelude: Vec<Action>,
    pub terms: Vec<(Name, Type, Expr)>,
}

#[derive(Clone, Debug)]
pub enum Action {
    /// Declares or changes a local of the statement.
    Let(Name, Expr),
    /// Declares a local that later statements see.
    Keep(Name, Expr),
    Store(usize, Expr),
    Add {
        table: usize,
        column: usize,
        index: Expr,
        value: Expr,
    },
    If(Expr, Vec<Action>, Vec<Action>),
    /// `for counter in 0..count`
    Repeat {
        counter: Name,
        count: Expr,
        body: Vec<Action>,
    },
    Gather(Sum),
}

/// Shared, because generators guard an operation by repeating its operand.
pub type Expr = Rc<Node>;

pub enum Node {
    Literal(Type, f64),
    Captured(Type, f64),
    Local(Name),
    /// A local of an earlier statement of this set, or of none.
    Kept(Option<usize>, Name, Type),
    Field {
        set: usize,
        column: usize,
    },
    FieldAt {
        grid: usize,
        column: usize,
        index: Vec<Expr>,
    },
    Index {
        grid: usize,
        axis: usize,
    },
    Entry {
        table: usize,
        column: usize,
        index: Expr,
    },
    /// The weight, differentiated once along each of these axes.
    Weight(Vec<usize>),
    Offset(usize),
    Unary(Unary, Expr),
    Cast(Type, Expr),
    Binary(Binary, Expr, Expr),
    Select(Expr, Expr, Expr),
    If(Expr, Expr, Expr),
}

pub fn literal(ty: Type, value: f64) -> Expr {
    Node::Literal(ty, value).into()
}

pub fn field(set: usize, column: usize) -> Expr {
    Node::Field { set, column }.into()
}

pub fn unary(op: Unary, a: Expr) -> Expr {
    Node::Unary(op, a).into()
}

pub fn binary(op: Binary, a: Expr, b: Expr) -> Expr {
    Node::Binary(op, a, b).into()
}

impl std::fmt::Debug for Node {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Literal(ty, value) => write!(f, "{value}{}", ty.word()),
            Self::Captured(ty, value) => write!(f, "${value}{}", ty.word()),
            Self::Local(name) | Self::Kept(_, name, _) => write!(f, "l{name}"),
            Self::Field { set, column } => write!(f, "s{set}.{column}"),
            Self::FieldAt { grid, column, index } => write!(f, "s{grid}.{column}{index:?}"),
            Self::Index { grid, axis } => write!(f, "index(s{grid})[{axis}]"),
            Self::Entry { table, column, index } => write!(f, "t{table}.{column}[{index:?}]"),
            Self::Weight(axes) => write!(f, "w{axes:?}"),
            Self::Offset(axis) => write!(f, "offset[{axis}]"),
            Self::Unary(op, a) => write!(f, "{}({a:?})", op.word()),
            Self::Cast(ty, a) => write!(f, "{}({a:?})", ty.word()),
            Self::Binary(op, a, b) => write!(f, "{}({a:?}, {b:?})", op.word()),
            Self::Select(test, a, b) => write!(f, "select({test:?}, {a:?}, {b:?})"),
            Self::If(test, a, b) => write!(f, "if({test:?}, {a:?}, {b:?})"),
        }
    }
}

impl std::fmt::Display for Program {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        writeln!(f, "{}D, positions in {}", self.dimension, self.position.word())?;
        for (set, (escape, rows)) in self.particles.iter().enumerate() {
            writeln!(f, "s{set}: {} particles, {escape:?}", rows.len())?;
        }
        for (set, grid) in (FIRST_GRID..).zip(&self.grids) {
            let Grid { spacing, origin, cells, periodic, layout, written } = grid;
            write!(f, "s{set}: {cells:?} cells of {spacing} from {origin:?}, ")?;
            writeln!(f, "periodic {periodic:?}, {layout:?}, {} written", written.len())?;
        }
        for (n, Kernel { releases, filters, stencils, statements }) in
            self.kernels.iter().enumerate()
        {
            writeln!(f, "kernel {n}: releases {releases:?}, where {filters:?}, {stencils:?}")?;
            statements.iter().try_for_each(|statement| writeln!(f, "  {statement:?}"))?;
        }
        Ok(())
    }
}
