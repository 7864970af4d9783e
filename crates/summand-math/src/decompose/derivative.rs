//! The decompositions of dual numbers.
//!
//! Differentiating the algorithms would go wrong where values coincide, as they do at `F = I`.
//! These differentiate the defining equations.

use super::{Eigen, Polar, Svd};
use crate::dual::singular_product;
use crate::tensor::above_diagonal;
use crate::{Bool, Dual, HostReal, Identity, Matrix, Origin, Real, Vector, diag, skew, sym};

/// Values count as equal when they are within this many ulps of the largest.
const EQUAL_WITHIN_ULPS: f64 = 16.0;

pub(crate) fn svd<S: Real, const D: usize>(f: Matrix<Dual<S>, D>) -> Svd<Dual<S>, D> {
    let (f, rate) = split(f);
    let (u, sigma, v) = super::svd(f);
    let rate = u.t() * rate * v;
    let (turn, sigma, together) = principal_rates(sigma, sym(rate));
    let (u, v, rate) = (u * turn, v * turn, turn.t() * rate * turn);
    let twist = skew(rate);
    let apart =
        antisymmetric(|i, j| singular_product((sigma[i] + sigma[j]).recip(), twist[(i, j)]));
    (
        join(u, u * (together + apart)),
        Vector::from_fn(|i| Dual::new(sigma[i], rate[(i, i)])),
        join(v, v * (together - apart)),
    )
}

pub(crate) fn sym_eigen<S: Real, const D: usize>(a: Matrix<Dual<S>, D>) -> Eigen<Dual<S>, D> {
    let (a, rate) = split(a);
    let (values, vectors) = super::sym_eigen(a);
    let rate = sym(vectors.t() * rate * vectors);
    let (turn, values, spin) = principal_rates(values, rate);
    let (vectors, rate) = (vectors * turn, turn.t() * rate * turn);
    (Vector::from_fn(|i| Dual::new(values[i], rate[(i, i)])), join(vectors, vectors * spin))
}

pub(crate) fn polar<S: Real, const D: usize>(f: Matrix<Dual<S>, D>) -> Polar<Dual<S>, D> {
    let (f, rate) = split(f);
    let (rotation, stretch) = super::polar(f);
    let rate = rotation.t() * rate;
    // The spin Ω = Rᵀ dR solves Ω S + S Ω = 2 skew(Rᵀ dF).
    let twist = skew(rate) * (S::whole(2) / stretch.tr());
    let spin = if D == 3 {
        // For axial vectors this reads M ω = t, and M⁻¹ t is the axial vector of M T M / det M.
        let inertia = Identity(S::whole(1)) - stretch / stretch.tr();
        inertia * twist * inertia / inertia.det()
    } else {
        twist
    };
    (join(rotation, rotation * spin), join(stretch, sym(rate - spin * stretch)))
}

/// For `diag(values)` changing at the symmetric `rate`: the rotation among equal values to the axes
/// along which they part, the values along those axes, and the spin of those axes.
fn principal_rates<S: Real, const D: usize>(
    values: Vector<S, D>,
    rate: Matrix<S, D>,
) -> (Matrix<S, D>, Vector<S, D>, Matrix<S, D>) {
    let zero = S::whole(0);
    let tolerance =
        values.map(S::abs).max_element() * S::literal(EQUAL_WITHIN_ULPS * S::Host::EPSILON);
    let mut cluster = Vector::<S, D>::zero();
    let mut any_equal = S::Bool::from_host(false, Origin::Constant);
    for i in 1..D {
        let equal = (values[i - 1] - values[i]).less_or_equal(tolerance);
        cluster[i] = equal.select(cluster[i - 1], cluster[i - 1] + S::whole(1));
        any_equal = any_equal | equal;
    }
    let equal = |i: usize, j: usize| cluster[i].equal(cluster[j]);

    let parting = || {
        let size = rate.map(S::abs).max_element().max(S::literal(S::Host::MIN_POSITIVE));
        let within = Matrix::from_fn(|i, j| equal(i, j).select(rate[(i, j)] / size, zero));
        // No eigenvalue of `within` exceeds 3, so the offsets keep the clusters apart and in order.
        let turn = super::sym_eigen(within - diag(cluster * S::whole(8))).1;
        // Equal values may still differ in an inner level of derivatives.
        (turn, (turn.t() * diag(values) * turn).diagonal())
    };
    let (turn, values) = any_equal.branch(parting, || (Matrix::identity(), values));
    let rate = turn.t() * rate * turn;
    let gap = |i: usize, j: usize| values[j] - values[i];
    (turn, values, antisymmetric(|i, j| equal(i, j).select(zero, rate[(i, j)] / gap(i, j))))
}

fn antisymmetric<S: Real, const D: usize>(above: impl Fn(usize, usize) -> S) -> Matrix<S, D> {
    let mut a = Matrix::zero();
    for (i, j) in above_diagonal(D) {
        a[(i, j)] = above(i, j);
        a[(j, i)] = -a[(i, j)];
    }
    a
}

fn split<S: Real, const D: usize>(a: Matrix<Dual<S>, D>) -> (Matrix<S, D>, Matrix<S, D>) {
    (a.map(|entry| entry.value), a.map(|entry| entry.derivative))
}

fn join<S: Real, const D: usize>(value: Matrix<S, D>, rate: Matrix<S, D>) -> Matrix<Dual<S>, D> {
    Matrix::from_fn(|i, j| Dual::new(value[(i, j)], rate[(i, j)]))
}
