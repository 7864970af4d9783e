//! Decompositions in three dimensions, of matrices whose largest entry is near one.
//!
//! Of a symmetric matrix's three eigenvalues, the greatest or the least stands at least half their
//! spread away from the others. That one is a smooth root of the characteristic cubic, and its
//! eigenvector is well conditioned however the other two lie. Splitting it off leaves a problem in
//! the plane.

use super::{Eigen, Svd, negligible, plane};
use crate::polynomial::{ByPrecision, Polynomial};
use crate::{Bool, HostReal, Identity, Mat3, Matrix, Real, Vec2, Vec3};
use crate::{cross, dot, norm, normalize, vec3};

/// The greatest root of `x³ - 3x = d`, which is `2 cos(acos(d / 2) / 3)`, for `d` in `0..2`.
const GREATEST_ROOT: Polynomial = ByPrecision {
    single: &[
        1.7320508,
        0.16666505,
        -0.024038674,
        0.006098096,
        -0.0017861956,
        0.00047901887,
        -9.133845e-5,
        8.478246e-6,
    ],
    double: &[
        1.7320508111991304,
        0.16666637114449867,
        -0.02405222072646674,
        0.006151074198082277,
        -0.0018884093951520942,
        0.0005864581606690693,
        -0.0001540528491384296,
        2.7575888642451538e-5,
        -2.3660484488348648e-6,
    ],
};

/// Two orthonormal columns.
type Plane<S> = Matrix<S, 3, 2>;

pub(super) fn svd<S: Real>(f: Mat3<S>) -> Svd<S, 3> {
    let columns = f.columns();
    let (right, greatest) = isolated_axis(symmetric(|i, j| dot(columns[i], columns[j])));
    let right_plane = plane_across(right);

    // Squaring blurs the small values, so only the axis comes from FᵀF and the rest from F itself.
    // The image of the weakest axis may be all rounding, but then that of its plane is sound.
    let (axis_image, plane_image) = (f * right, f * right_plane);
    let [first, second] = plane_image.columns();
    let normal = greatest.select(axis_image, cross(first, second));
    let left = normal / norm(normal);
    let left_plane = plane_across(left);

    let (u, pair, v) = plane::svd(left_plane.t() * plane_image);
    let sigma = ordered_values(greatest, dot(left, axis_image), pair);
    // Rounding can misorder values that are equal to within an ulp or two.
    let middle = sigma.y.min(sigma.x);
    (
        ordered_axes(greatest, left, left_plane * u),
        vec3(sigma.x, middle, sigma.z.clamp(-middle, middle)),
        ordered_axes(greatest, right, right_plane * v),
    )
}

pub(super) fn sym_eigen<S: Real>(a: Mat3<S>) -> Eigen<S, 3> {
    let (axis, greatest) = isolated_axis(a);
    let across = plane_across(axis);
    let (columns, images) = (across.columns(), (a * across).columns());
    let (pair, turn) = plane::sym_eigen(symmetric(|i, j| dot(columns[i], images[j])));
    let values = ordered_values(greatest, dot(axis, a * axis), pair);
    let middle = values.y.min(values.x);
    (vec3(values.x, middle, values.z.min(middle)), ordered_axes(greatest, axis, across * turn))
}

/// The unit eigenvector whose value stands furthest apart, and whether that value is the greatest.
fn isolated_axis<S: Real>(a: Mat3<S>) -> (Vec3<S>, S::Bool) {
    let shape = unit_deviator(a);
    let determinant = shape.det();
    let value = greatest_root(determinant.abs()).copysign(determinant);

    // Every column of the adjugate lies along the axis. Take the longest.
    let singular = shape - Identity(value);
    let adjugate: Mat3<S> = symmetric(|i, j| singular.cofactor(i, j));
    let ([x, y, z], size) = (adjugate.columns(), adjugate.diagonal());
    let longer = size.x.less(size.y).select(y, x);
    let longest = size.x.max(size.y).less(size.z).select(z, longer);
    (normalize(longest), S::whole(0).less(value))
}

/// The deviator, scaled so that its eigenvalues solve `x³ - 3x = det`.
fn unit_deviator<S: Real>(a: Mat3<S>) -> Mat3<S> {
    // Differences keep the trace zero to the deviator's own precision, however small it is. The
    // nudge gives a multiple of the identity an axis too: the last one.
    let (to_y, to_z) = (a[(0, 0)] - a[(1, 1)], a[(0, 0)] - a[(2, 2)]);
    let to_z = to_z + negligible::<S>().copysign(to_z);
    let first = (to_y + to_z) * S::literal(1.0 / 3.0);
    let diagonal = vec3(first, first - to_y, first - to_z);
    let shear = vec3(a[(0, 1)], a[(0, 2)], a[(1, 2)]);
    let second_invariant = diagonal.norm_squared() * S::literal(0.5) + shear.norm_squared();
    let factor = (S::whole(3) / second_invariant).sqrt();
    symmetric(|i, j| factor * if i == j { diagonal[i] } else { a[(i, j)] })
}

fn greatest_root<S: Real>(determinant: S) -> S {
    let root = GREATEST_ROOT.at(determinant);
    if S::Host::BITS == 32 {
        return root;
    }
    // One Newton step doubles the digits.
    let (square, three) = (root * root, S::whole(3));
    root - ((square - three) * root - determinant) / (three * square - three)
}

/// Completes a unit vector to a right-handed frame, by reflecting the farther pole onto it.
fn plane_across<S: Real>(axis: Vec3<S>) -> Plane<S> {
    let one = S::whole(1);
    let pole = one.copysign(axis.z);
    let height = one + axis.z.abs();
    let (x, y) = (axis.x / height, axis.y / height);
    let mixed = -(x * axis.y);
    let first = vec3(one - x * axis.x, mixed, -(pole * axis.x));
    let second = vec3(pole * mixed, pole * (one - y * axis.y), -axis.y);
    Matrix::from_columns([first, second])
}

fn ordered_values<S: Real>(greatest: S::Bool, isolated: S, pair: Vec2<S>) -> Vec3<S> {
    greatest.select(vec3(isolated, pair.x, pair.y), vec3(pair.x, pair.y, isolated))
}

/// The two orders differ by a cyclic shift, so both are right-handed.
fn ordered_axes<S: Real>(greatest: S::Bool, isolated: Vec3<S>, pair: Plane<S>) -> Mat3<S> {
    let [first, second] = pair.columns();
    Matrix::from_columns(greatest.select([isolated, first, second], [first, second, isolated]))
}

/// Computes each entry on or above the diagonal once.
fn symmetric<S: Real, const D: usize>(entry: impl Fn(usize, usize) -> S) -> Matrix<S, D> {
    let mut a = Matrix::zero();
    for i in 0..D {
        for j in i..D {
            a[(i, j)] = entry(i, j);
            a[(j, i)] = a[(i, j)];
        }
    }
    a
}
