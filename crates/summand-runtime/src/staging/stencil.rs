//! The relation between particles and the nodes around them: `w => ip`.

use std::array::from_fn;

use summand_ir::record::{self, effect, emit};
use summand_ir::{
    Bits, Channel, Domain, Fault, Frame, MAX_WIDTH, Op, Reduce, Relation, Traced, TracedBool,
    TracedInt, TracedScalar, Type, map_scalars,
};
use summand_math::{Bool, Dual, Matrix, Number, Origin, Real, Value, Vector};

use super::index::start_phase;
use super::{Ambient, BINDINGS, NodeIndex, ParticleIndex};
use crate::{Basis, Escape, Fields, Float, Mesh, Positioned, Sample};

/// The weights along one axis, or one of their derivatives.
type Row<T> = [Traced<T>; MAX_WIDTH];

/// Each particle's stencil, as it is when this is made.
#[derive(Clone, Copy)]
pub struct Stencil<T, B, const D: usize> {
    handle: summand_ir::Value,
    particles: (u32, Option<TracedBool>),
    grid: (u32, Option<TracedBool>),
    pair: Pair<T, B, D>,
}

/// One node of a particle's stencil, inside a sum.
#[derive(Clone, Copy)]
pub struct Pair<T, B, const D: usize> {
    basis: B,
    spacing: Traced<T>,
    /// Cells from the particle to the first node.
    distance: [Traced<T>; D],
    /// By axis, then by order of derivative.
    rows: [[Row<T>; 3]; D],
}

fn argument<T: Float>(value: f64) -> Traced<T> {
    Traced::from_host(value, Origin::Argument)
}

impl<T: Float, B: Basis<Traced<T>>, const D: usize> Stencil<T, B, D> {
    /// Checks the particles and takes their weights, with derivatives up to `order`.
    ///
    /// `basis` comes from a lazy statement of the particles, which is still open.
    pub fn new<P, N>(p: ParticleIndex<P>, i: NodeIndex<N, D>, basis: B, order: usize) -> Self
    where
        P: Positioned<Position = Vector<T, D>>,
        N: Fields,
    {
        const { assert!(B::WIDTH >= 1 && B::WIDTH <= MAX_WIDTH, "a basis is 1 to 8 nodes wide") };
        let frame = i.kind.frame::<T>(B::WIDTH).map_err(record::fail).unwrap_or_default();
        let position = P::POSITION.components().start as u32;
        let width = B::WIDTH as u8;
        let relation = declare(
            Relation::Stencil { particles: p.set, grid: i.set, width, position, anchor: position },
            frame,
        );
        let spacing = argument(i.kind.spacing());
        let basis = basis.in_cells(spacing);
        if let Some(radius) = basis.radius() {
            p.statement();
            let fits = radius.less_or_equal(Traced::literal(B::WIDTH as f64 / 2.0));
            fits.check(Fault::Oversize, &[TracedInt::<i32>::whole(relation.into()).value()]);
        }
        admit(p, relation, &frame);

        // The position is read first: `schedule` anchors the relation there.
        p.lazily();
        let x = p.read(Ambient::<Traced<T>>::REAL, P::POSITION).0;
        let (mut first, mut distance, mut rows) = (x, x, [[[spacing; MAX_WIDTH]; 3]; D]);
        let (scale, mut weights) = (argument(frame[0].scale), None);
        for axis in 0..D {
            let coordinate = frame[axis].coordinate(x[axis], argument);
            first[axis] = coordinate.floor();
            let fraction = coordinate - first[axis];
            // Every axis has the same function of its fraction, so the first is traced and copied.
            if let Some(weights) = &weights {
                let copy = record::repeat(weights, fraction.value());
                let copy = |value: Traced<T>| Traced::wrap(copy(value.value()));
                (rows[axis], distance[axis]) =
                    (rows[0].map(|row| row.map(copy)), copy(distance[0]));
                continue;
            }
            let from_node =
                |step: usize| fraction + Traced::literal(B::WIDTH as f64 / 2.0 - 1.0 - step as f64);
            weights = Some(record::function_of_fraction(fraction.value(), || {
                for step in 0..B::WIDTH {
                    let derivatives = differentiate(&basis, from_node(step), scale, order);
                    rows[0].iter_mut().zip(derivatives).for_each(|(row, value)| row[step] = value);
                }
                distance[0] = -from_node(0);
            }));
        }
        let handle = emit(Op::Stencil(relation), Type::Void, &first.map(TracedScalar::value));
        let pair = Pair { basis, spacing, distance, rows };
        Self { handle, particles: (p.set, p.filter), grid: (i.set, i.filter), pair }
    }

    /// Reduces a term over the particle's nodes. It goes inside a statement of the particles.
    pub fn gather<V: Value>(&self, reduce: Reduce, term: impl FnOnce(&Pair<T, B, D>) -> V) -> V {
        effect(Op::Sum, &[self.handle]);
        let nothing = || map_scalars(V::blank(), |_, ty| record::constant(ty, reduce.identity(ty)));
        let term = match self.grid.1 {
            Some(filter) => filter.branch(|| term(&self.pair), nothing),
            None => term(&self.pair),
        };
        let total = map_scalars(term, |scalar, ty| emit(Op::Term(reduce), ty, &[scalar]));
        effect(Op::End, &[]);
        total
    }

    /// Reduces a term over each node's particles. It goes between statements.
    pub fn scatter<V: Value>(&self, reduce: Reduce, term: impl FnOnce(&Pair<T, B, D>) -> V) -> V {
        start_phase(Domain::Items(self.particles.0), self.particles.1);
        effect(Op::Sum, &[self.handle]);
        let term = term(&self.pair);
        let first = record::with(|recording| recording.kernel.channels.len() as u32);
        super::each_scalar(term, |place, scalar| {
            record::with(|recording| {
                let ty = recording.kernel[scalar].ty;
                recording.kernel.channels.push(Channel { ty, reduce });
            });
            effect(Op::Deposit(first + place), &[scalar]);
        });
        effect(Op::End, &[]);
        start_phase(Domain::Items(self.grid.0), None);
        let mut next = first;
        map_scalars(term, |_, ty| {
            next += 1;
            emit(Op::Received(next - 1), ty, &[])
        })
    }

    /// Ends the transfer: particles that it moved come back into the box along periodic axes.
    pub fn finish<P, N>(&self, p: ParticleIndex<P>, i: NodeIndex<N, D>)
    where
        P: Positioned<Position = Vector<T, D>>,
        N: Fields,
    {
        let (mesh, position): (Mesh<D>, _) = (i.kind, P::POSITION.components());
        let moves = |inst: &summand_ir::Inst| match inst.op {
            Op::Store(column) => {
                column.set == p.set && position.contains(&(column.component as usize))
            }
            _ => false,
        };
        if !mesh.periodic_axes().contains(&true)
            || !record::with(|recording| {
                recording.kernel.insts[self.handle.index()..].iter().any(moves)
            })
        {
            return;
        }
        p.statement();
        let mut x = p.read(Ambient::<Traced<T>>::REAL, P::POSITION);
        for axis in (0..D).filter(|&axis| mesh.periodic_axes()[axis]) {
            let period = argument(f64::from(mesh.cells()[axis]) * mesh.spacing());
            let laps = ((x.0[axis] - argument(mesh.origin().0[axis])) / period).floor();
            x.0[axis] = x.0[axis] - laps * period;
        }
        p.write(Ambient::<Traced<T>>::REAL, P::POSITION, x);
    }
}

fn declare(relation: Relation, frame: Frame) -> u32 {
    BINDINGS.with_borrow_mut(|bindings| bindings.frames.push(frame));
    record::with(|recording| {
        recording.kernel.relations.push(relation);
        recording.kernel.relations.len() as u32 - 1
    })
}

/// Deals with the particles that have no stencil, as their set asks.
fn admit<T: Float, P, const D: usize>(p: ParticleIndex<P>, relation: u32, frame: &Frame)
where
    P: Positioned<Position = Vector<T, D>>,
{
    start_phase(Domain::Outside(relation), p.filter);
    let demand = |holds: TracedBool| {
        holds.check(Fault::Escaped, &[TracedInt::<i32>::whole(relation.into()).value()])
    };
    match p.kind {
        Escape::Fail => demand(TracedBool::wrap(record::constant(Type::Bool, Bits::from(false)))),
        Escape::Remove => effect(Op::Remove, &[]),
        Escape::Clamp => {
            let x = p.read(Ambient::<Traced<T>>::REAL, P::POSITION).0;
            let finite = x[1..].iter().fold(x[0].is_finite(), |all, x| all & x.is_finite());
            demand(finite);
            let clamped = from_fn(|axis| {
                x[axis].clamp(argument(frame[axis].low), argument(frame[axis].high))
            });
            p.write(Ambient::<Traced<T>>::REAL, P::POSITION, Vector(finite.select(clamped, x)));
        }
    }
}

/// A weight and its first two derivatives by position. Those above `order` are not meaningful.
fn differentiate<S: Real, B: Basis<S>>(basis: &B, r: S, scale: S, order: usize) -> [S; 3] {
    if order == 0 {
        return [basis.weight(r); 3];
    }
    if order == 1 {
        let weight = basis.weight(Dual::variable(r));
        let slope = weight.derivative * scale;
        return [weight.value, slope, slope];
    }
    let weight = basis.weight(Dual::variable(Dual::variable(r)));
    [
        weight.value.value,
        weight.value.derivative * scale,
        weight.derivative.derivative * (scale * scale),
    ]
}

impl<T: Float, B: Basis<Traced<T>>, const D: usize> Pair<T, B, D> {
    /// The weight, differentiated once along each of `axes`.
    fn derivative(&self, axes: &[usize]) -> Traced<T> {
        let factors = (0..D).map(|axis| {
            let row = &self.rows[axis][axes.iter().filter(|&&along| along == axis).count()];
            (0..B::WIDTH - 1).rev().fold(row[B::WIDTH - 1], |rest, step| {
                let tap = Op::Tap(axis as u8, step as u8);
                Traced::wrap(emit(tap, Traced::<T>::TYPE, &[row[step].value(), rest.value()]))
            })
        });
        factors.reduce(|product, factor| product * factor).expect("a mesh has an axis")
    }

    /// `w[ip]`.
    pub fn weight(&self) -> Traced<T> {
        self.derivative(&[])
    }

    /// `grad(w[ip])`.
    pub fn gradient(&self) -> Vector<Traced<T>, D> {
        let derivative = Vector(from_fn(|axis| self.derivative(&[axis])));
        self.basis.gradient(Sample {
            weight: self.weight(),
            derivative,
            offset: self.offset(),
            spacing: self.spacing,
        })
    }

    /// `hessian(w[ip])`.
    pub fn hessian(&self) -> Matrix<Traced<T>, D> {
        Matrix(from_fn(|row| from_fn(|column| self.derivative(&[row, column]))))
    }

    /// `offset(ip)`: the node minus the particle.
    pub fn offset(&self) -> Vector<Traced<T>, D> {
        Vector(from_fn(|axis| {
            let step = Traced::wrap(emit(Op::Step(axis as u8), Traced::<T>::TYPE, &[]));
            (step + self.distance[axis]) * self.spacing
        }))
    }
}
