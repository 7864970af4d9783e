//! The indices that a header binds: `points => p` and `grid => i`.

use std::array::from_fn;
use std::sync::Arc;

use summand_ir::record::{self, effect, emit};
use summand_ir::{
    Column, Domain, Op, Reduce, Set, SetKind, Traced, TracedBool, TracedInt, TracedScalar, Type,
    map_scalars,
};
use summand_math::{Bool, Int, Number, Origin, Real, Value, Vector};

use super::{Ambient, BINDINGS, SetBinding, Stage, each_scalar, table};
use crate::field::types_of;
use crate::{Escape, Fields, Float, Grid, Mesh, Particles, Slot};

/// A particle or a node of a set with the fields of `F`.
#[derive(Clone, Copy)]
pub struct Index<F: Fields, Kind> {
    /// The set's fields by name.
    pub slots: F::Slots,
    pub(super) set: u32,
    pub(super) filter: Option<TracedBool>,
    pub(super) kind: Kind,
}

/// What `points => p` binds.
pub type ParticleIndex<P> = Index<P, Escape>;

/// What `grid => i` binds.
pub type NodeIndex<N, const D: usize> = Index<N, Mesh<D>>;

/// Starts a phase for the items that pass a filter.
pub(super) fn start_phase(domain: Domain, filter: Option<TracedBool>) {
    effect(Op::Phase(domain), &[]);
    if let Some(filter) = filter {
        effect(Op::Only, &[filter.value()]);
    }
}

fn declare(binding: &SetBinding, kind: SetKind) -> u32 {
    BINDINGS.with_borrow_mut(|bindings| {
        if bindings.sets.iter().any(|set| Arc::ptr_eq(&set.store, &binding.store)) {
            record::fail("its header names one set twice".into());
        }
        bindings.run_on(&binding.device);
        bindings.sets.push(binding.clone());
        let set = Set { kind, components: types_of(&binding.components) };
        record::with(|recording| recording.kernel.sets.push(set));
        bindings.sets.len() as u32 - 1
    })
}

impl<P: Fields> ParticleIndex<P> {
    /// Binds a set in the kernel that is being recorded.
    pub fn bind(particles: &Particles<P>) -> Self {
        let set = declare(&particles.binding, SetKind::Particles);
        Index { slots: P::SLOTS, set, filter: None, kind: particles.escape }
    }
}

impl<F: Fields, Kind: Copy> Index<F, Kind> {
    /// Starts a statement without effects, whose values hold on every item as the fields are now.
    /// A header's `where` condition and basis are such statements.
    pub fn lazily(self) {
        effect(Op::Lazy(Domain::Items(self.set)), &[]);
    }

    /// Keeps later statements and sums to the items that meet a condition from [`Self::lazily`].
    pub fn filtered(self, condition: TracedBool) -> Self {
        Self { filter: Some(condition), ..self }
    }

    /// Starts a statement that runs for each item.
    pub fn statement(self) {
        start_phase(Domain::Items(self.set), self.filter);
    }

    /// `field[index]`.
    pub fn read<T: Stage<P>, P: Float>(self, _: Ambient<Traced<P>>, slot: Slot<T>) -> T::Staged {
        self.read_with::<T, P>(slot, Op::Load, &[])
    }

    fn read_with<T: Stage<P>, P: Float>(
        self,
        slot: Slot<T>,
        op: fn(Column) -> Op,
        operands: &[summand_ir::Value],
    ) -> T::Staged {
        let mut component = slot.components().start as u32;
        T::stage(&mut |ty| {
            component += 1;
            emit(op(Column { set: self.set, component: component - 1 }), ty, operands)
        })
    }

    /// `field[index] = value`.
    pub fn write<T: Stage<P>, P: Float>(
        self,
        _: Ambient<Traced<P>>,
        slot: Slot<T>,
        value: T::Staged,
    ) {
        let first = slot.components().start as u32;
        each_scalar(value, |place, scalar| {
            effect(Op::Store(Column { set: self.set, component: first + place }), &[scalar]);
        });
    }

    /// Changes part of `field[index]`, and stores only the scalars that differ.
    pub fn update<T: Stage<P>, P: Float>(
        self,
        real: Ambient<Traced<P>>,
        slot: Slot<T>,
        change: impl FnOnce(T::Staged) -> T::Staged,
    ) {
        let (old, first) = (self.read(real, slot), slot.components().start as u32);
        let mut before = Vec::with_capacity(T::LEN);
        each_scalar(old, |_, scalar| before.push(scalar));
        each_scalar(change(old), |place, scalar| {
            if scalar != before[place as usize] {
                effect(Op::Store(Column { set: self.set, component: first + place }), &[scalar]);
            }
        });
    }

    /// Reduces a term over the whole set. It goes between statements.
    pub fn reduce<V: Value>(self, reduce: Reduce, term: impl FnOnce() -> V) -> V {
        self.statement();
        let term = term();
        let mut types = Vec::new();
        map_scalars(term, |scalar, ty| {
            types.push(ty);
            scalar
        });
        let total = table::declare_temporary(types, reduce);
        table::accumulate(total, table::first_entry(), reduce, term);
        super::uniform();
        let mut fetch = table::fetcher(total, table::first_entry());
        map_scalars(term, |_, ty| fetch(ty))
    }
}

type Integer = TracedInt<i32>;

impl<N: Fields, const D: usize> NodeIndex<N, D> {
    /// Binds a grid in the kernel that is being recorded.
    pub fn bind(grid: &Grid<N, Mesh<D>>) -> Self {
        let set = declare(&grid.binding, SetKind::Grid { dimension: D as u8, block: grid.block });
        Index { slots: N::SLOTS, set, filter: None, kind: *grid.mesh() }
    }

    /// `index(i)`: the node's whole coordinates.
    pub fn index(self) -> Vector<Integer, D> {
        Vector(from_fn(|axis| Integer::wrap(emit(Op::Index(axis as u8), Type::I32, &[]))))
    }

    /// `position(i)`.
    pub fn position<T: Float>(self, _: Ambient<Traced<T>>) -> Vector<Traced<T>, D> {
        let argument = |value| Traced::<T>::from_host(value, Origin::Argument);
        let (index, origin) = (self.index().0, self.kind.origin().0);
        let spacing = argument(self.kind.spacing());
        Vector(from_fn(|axis| argument(origin[axis]) + index[axis].cast::<Traced<T>>() * spacing))
    }

    /// `on_mesh(i)`: whether the node is not in the halo.
    pub fn on_mesh(self) -> TracedBool {
        let inside = self.index().0.into_iter().zip(self.kind.shape()).map(|(index, nodes)| {
            let nodes = Integer::from_host(nodes.into(), Origin::Argument);
            Integer::whole(0).less_or_equal(index) & index.less(nodes)
        });
        inside.fold(Bool::from_host(true, Origin::Constant), |all: TracedBool, axis| all & axis)
    }

    /// A field of the node with these whole coordinates.
    pub fn read_at<T: Stage<P>, P: Float>(
        self,
        _: Ambient<Traced<P>>,
        slot: Slot<T>,
        node: Vector<Integer, D>,
    ) -> T::Staged {
        self.read_with::<T, P>(slot, Op::LoadAt, &node.0.map(TracedScalar::value))
    }
}
