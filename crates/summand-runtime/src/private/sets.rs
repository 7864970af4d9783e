//! The sets and tables that a kernel names.

use std::marker::PhantomData;

use summand_ir::{Traced, TracedInt};
use summand_math::ops::{self, Op};
use summand_math::{Lift, Origin, Real, Vector};

use crate::staging::{Ambient, Index, NodeIndex, ParticleIndex, Stage, TableView, uniform};
use crate::{Basis, Escape, Fields, Float, Grid, Mesh, Particles, Positioned, Table};

/// What a header binds to an index.
#[diagnostic::on_unimplemented(
    message = "expected particles or a grid, but this is a `{Self}`",
    note = "a basis is indexed by two of the header's indices, as in `grid => i, points => p, w \
            => ip`"
)]
pub trait Set {
    /// Its index.
    type Index;

    /// Binds it in the kernel that is being recorded.
    fn bind(&self) -> Self::Index;
}

#[diagnostic::do_not_recommend]
impl<P: Fields> Set for Particles<P> {
    type Index = ParticleIndex<P>;

    fn bind(&self) -> Self::Index {
        ParticleIndex::bind(self)
    }
}

#[diagnostic::do_not_recommend]
impl<N: Fields, const D: usize> Set for Grid<N, Mesh<D>> {
    type Index = NodeIndex<N, D>;

    fn bind(&self) -> Self::Index {
        NodeIndex::bind(self)
    }
}

macro_rules! behind_a_reference {
    ($($reference:ty),+) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Set> Set for $reference {
            type Index = T::Index;

            fn bind(&self) -> T::Index {
                T::bind(self)
            }
        }
    )+};
}
behind_a_reference!(&T, &mut T, Box<T>);

/// Binds a set that the kernel only reads.
pub fn bind<T: Set>(set: &T) -> T::Index {
    set.bind()
}

/// A set that a kernel may write.
#[diagnostic::on_unimplemented(
    message = "this kernel writes to its set, so it needs mutable particles or a mutable grid, \
               but this is a `{Self}`",
    note = "take the set as `&mut`"
)]
pub trait WritableSet {
    /// The set itself.
    type Set: Set;

    /// That set.
    fn set(&self) -> &Self::Set;
}

macro_rules! writable {
    ($([$($generics:tt)*] $name:ty => $set:ty),+) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> WritableSet for $name {
            type Set = $set;

            fn set(&self) -> &$set {
                self
            }
        }
    )+};
}
writable!(
    [P: Fields] Particles<P> => Self,
    [N: Fields, const D: usize] Grid<N, Mesh<D>> => Self,
    [T: WritableSet + Set] &mut T => T,
    [T: WritableSet + Set] Box<T> => T
);

/// A table that a kernel may add to.
#[diagnostic::on_unimplemented(
    message = "a kernel can only add to a mutable `Table`, but this is a `{Self}`",
    note = "other captured values are copies; to change one inside the kernel, use `let mut`"
)]
pub trait WritableTable {
    /// What it holds.
    type Entry;

    /// The table itself.
    fn table(&self) -> &Table<Self::Entry>;
}

#[diagnostic::do_not_recommend]
impl<T> WritableTable for Table<T> {
    type Entry = T;

    fn table(&self) -> &Self {
        self
    }
}

/// Borrows what a kernel writes. As methods, these take a `&mut` parameter without moving it.
pub trait Written {
    /// Binds a set that the kernel writes.
    fn __bind_writable(&mut self) -> <Self::Set as Set>::Index
    where
        Self: WritableSet,
    {
        self.set().bind()
    }

    /// Captures a table that the kernel adds to.
    fn __table_writable<P: Float>(&mut self, _: Ambient<Traced<P>>) -> TableView<Self::Entry, P>
    where
        Self: WritableTable<Entry: Stage<P>>,
    {
        // Its length is a value, which needs a statement to live in.
        uniform();
        self.table().lift(Origin::Argument)
    }
}

impl<T: ?Sized> Written for T {}

/// The index of a grid and that of particles, in this order.
#[diagnostic::on_unimplemented(
    message = "this basis needs one grid and one set of particles, and must know which is which",
    label = "the grid is the set whose index starts with `i`, `j` or `k`, or else the first",
    note = "write `grid => i, points => p, w => ip`"
)]
pub trait Related {
    /// The first.
    type Nodes;
    /// The second.
    type Particles;

    /// The pair itself.
    fn parts(self) -> (Self::Nodes, Self::Particles);
}

#[diagnostic::do_not_recommend]
impl<N: Fields, P: Fields, const D: usize> Related for (NodeIndex<N, D>, ParticleIndex<P>) {
    type Nodes = NodeIndex<N, D>;
    type Particles = ParticleIndex<P>;

    fn parts(self) -> Self {
        self
    }
}

/// Confirms the roles that a macro gave to two indices.
pub fn related<R: Related>(indices: R) -> (R::Nodes, R::Particles) {
    indices.parts()
}

/// Particles that have a place on a grid of `D` dimensions.
#[diagnostic::on_unimplemented(
    message = "on this grid, the particles need a position with {D} components",
    note = "mark the field that holds it: `#[position] x: Vec{D}<f64>`"
)]
pub trait Placed<const D: usize, Kind> {
    /// `Self`.
    type Output;

    /// `self`.
    fn placed(self) -> Self::Output;
}

#[diagnostic::do_not_recommend]
impl<P, T, const D: usize> Placed<D, ()> for ParticleIndex<P>
where
    P: Positioned<Position = Vector<T, D>>,
{
    type Output = Self;

    fn placed(self) -> Self {
        self
    }
}
or_give_up!([const D: usize] Placed<D>::placed());

/// A basis for particles over the real `S`.
#[diagnostic::on_unimplemented(
    message = "expected a basis, but this is a `{Self}`",
    note = "a transfer's header names a grid, particles and a basis such as `BSpline::<2>`",
    note = "a basis of your own implements `Basis<S>`, and has `#[fields]` if it holds numbers of \
            type `S`"
)]
pub trait IsBasis<S, Kind> {
    /// `Self`.
    type Output;

    /// `self`.
    fn basis(self) -> Self::Output;
}

#[diagnostic::do_not_recommend]
impl<S: Real, B: Basis<S>> IsBasis<S, ()> for B {
    type Output = B;

    fn basis(self) -> B {
        self
    }
}
or_give_up!([S] IsBasis<S>::basis());

/// The index of a grid.
#[diagnostic::on_unimplemented(
    message = "this needs the index of a grid, but is given that of particles",
    note = "a particle's position is one of its fields, such as `x[p]`, and it cannot read other \
            particles"
)]
pub trait OfNodes {
    /// `Self`.
    type Index;

    /// `self`.
    fn nodes(self) -> Self::Index;
}

#[diagnostic::do_not_recommend]
impl<N: Fields, const D: usize> OfNodes for NodeIndex<N, D> {
    type Index = Self;

    fn nodes(self) -> Self {
        self
    }
}

/// Confirms that an index is a grid's.
pub fn nodes<I: OfNodes>(index: I) -> I::Index {
    index.nodes()
}

/// The whole coordinates of a node, or a step between nodes.
#[diagnostic::on_unimplemented(
    message = "a node of this grid has {D} integer coordinates, but this is a `{Self}`",
    note = "write an array or a vector of integers, as in `T[i + [1, 0]]`"
)]
pub trait Coordinates<const D: usize> {
    /// As a vector.
    fn vector(self) -> Vector<TracedInt<i32>, D>;
}

#[diagnostic::do_not_recommend]
impl<const D: usize> Coordinates<D> for Vector<TracedInt<i32>, D> {
    fn vector(self) -> Self {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<const D: usize> Coordinates<D> for [TracedInt<i32>; D] {
    fn vector(self) -> Vector<TracedInt<i32>, D> {
        Vector(self)
    }
}

#[diagnostic::do_not_recommend]
impl Coordinates<1> for TracedInt<i32> {
    fn vector(self) -> Vector<Self, 1> {
        Vector([self])
    }
}

impl<N: Fields, const D: usize> NodeIndex<N, D> {
    /// Confirms that particles can be placed on this grid.
    pub fn holds<P: Placed<D, Kind>, Kind>(self, particles: P) -> P::Output {
        particles.placed()
    }

    /// Coordinates on this grid.
    pub fn coordinates(self, coordinates: impl Coordinates<D>) -> Vector<TracedInt<i32>, D> {
        coordinates.vector()
    }

    /// `/` in a statement of the nodes.
    pub fn divide<L, R, K>(self, left: L, right: R) -> <Op as ops::DivOrZero<L, R, K>>::Output
    where
        Op: ops::DivOrZero<L, R, K>,
    {
        ops::div_or_zero(left, right)
    }
}

impl<P: Fields> ParticleIndex<P> {
    /// Confirms that this is a basis in the precision of the particles.
    pub fn basis<B: IsBasis<Traced<P::Real>, Kind>, Kind>(self, basis: B) -> B::Output {
        basis.basis()
    }

    /// `/` in a statement of the particles.
    pub fn divide<L, R>(self, left: L, right: R) -> <Op as ops::Div<L, R>>::Output
    where
        Op: ops::Div<L, R>,
    {
        ops::div(left, right)
    }
}

/// The precision `P` of a set, which is particles or a grid as `Kind` says.
pub struct Precision<P, Kind>(PhantomData<(P, Kind)>);

impl<F: Fields, Kind> Index<F, Kind> {
    /// The precision of the set.
    pub fn precision(self) -> Precision<F::Real, Kind> {
        Precision(PhantomData)
    }
}

impl<P: Float, Kind> Precision<P, Kind> {
    /// Makes this the precision of the kernel.
    pub fn ambient(self) -> Ambient<Traced<P>> {
        Ambient::REAL
    }

    /// The precision of the first particles, or of the first grid if both are grids.
    pub fn or<Later>(self, _: Later) -> <Self as Prefer<Later>>::Choice
    where
        Self: Prefer<Later>,
    {
        Self::CHOICE
    }
}

/// Chooses between the precisions of two sets.
pub trait Prefer<Later> {
    /// The one that counts.
    type Choice;
    /// Its only value.
    const CHOICE: Self::Choice;
}

impl<P, Later> Prefer<Later> for Precision<P, Escape> {
    type Choice = Self;
    const CHOICE: Self = Self(PhantomData);
}

impl<P, Q, const D: usize> Prefer<Precision<Q, Escape>> for Precision<P, Mesh<D>> {
    type Choice = Precision<Q, Escape>;
    const CHOICE: Self::Choice = Precision(PhantomData);
}

impl<P, Q, const D: usize, const E: usize> Prefer<Precision<Q, Mesh<E>>> for Precision<P, Mesh<D>> {
    type Choice = Self;
    const CHOICE: Self = Self(PhantomData);
}
