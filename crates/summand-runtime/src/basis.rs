//! The shape functions that tie particles to nodes.

use summand_math::{Over, Real, Vector};

/// A basis that is a product of one function for each axis.
///
/// A particle reaches the [`WIDTH`](Self::WIDTH) nearest nodes on each axis. Gradients and
/// Hessians come by differentiation.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a basis",
    note = "a transfer's header names a grid, particles and a basis such as `BSpline::<2>`"
)]
pub trait Basis<S: Real>: Copy {
    /// Nodes along one axis of the stencil, from 1 to 8.
    const WIDTH: usize;

    /// The weight of a node from which the particle lies `r` cells away, in the positive direction.
    ///
    /// It must be continuous. Branches on `r` cost nothing where the knots lie a whole number of
    /// cells from the ends of the stencil.
    fn weight<R: Over<S>>(&self, r: R) -> R;

    /// What `grad(w[ip])` stands for.
    fn gradient<const D: usize>(&self, sample: Sample<S, D>) -> Vector<S, D> {
        sample.derivative
    }

    /// Converts the lengths that the basis holds into cells, before anything else is called.
    fn in_cells(self, _spacing: S) -> Self {
        self
    }

    /// The distance in cells beyond which weights are zero, if that depends on the particle.
    /// More than half the width is an error.
    fn radius(&self) -> Option<S> {
        None
    }
}

/// A basis at one pair of a node and a particle.
#[derive(Clone, Copy, Debug)]
pub struct Sample<S, const D: usize> {
    /// The weight.
    pub weight: S,
    /// Its derivative with respect to the particle's position.
    pub derivative: Vector<S, D>,
    /// The node's position minus the particle's.
    pub offset: Vector<S, D>,
    /// The edge of a cell.
    pub spacing: S,
}
