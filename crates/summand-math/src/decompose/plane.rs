//! Decompositions in two dimensions, of matrices whose entries are at most near one.
//!
//! Such a matrix is a scaled rotation plus a scaled reflection. Each part is held as its first
//! column, doubled, and these compose as complex numbers do.

use super::{Eigen, Svd, negligible};
use crate::{Bool, Mat2, Matrix, Real, Vec2, cross2, dot, norm, normalize, perp, vec2};

pub(super) fn svd<S: Real>(f: Mat2<S>) -> Svd<S, 2> {
    let (turn, turning) = rotation_part(f);
    let mirror = reflection_part(f);
    let mirroring = norm(mirror);
    // Undoing the rotation leaves a symmetric matrix, whose axes are the columns of V.
    let right = mirror_line(vec2(dot(turn, mirror), cross2(turn, mirror)), mirroring);
    let left = vec2(turn.x * right.x - turn.y * right.y, turn.y * right.x + turn.x * right.y);
    let sigma = vec2(turning + mirroring, turning - mirroring) * S::literal(0.5);
    (rotation_to(left), sigma, rotation_to(right))
}

pub(super) fn nearest_rotation<S: Real>(f: Mat2<S>) -> Mat2<S> {
    rotation_to(rotation_part(f).0)
}

pub(super) fn sym_eigen<S: Real>(a: Mat2<S>) -> Eigen<S, 2> {
    let (trace, mirror) = (a.tr(), reflection_part(a));
    let gap = norm(mirror);
    (vec2(trace + gap, trace - gap) * S::literal(0.5), rotation_to(mirror_line(mirror, gap)))
}

/// The direction and the size of the rotation in `f`.
fn rotation_part<S: Real>(f: Mat2<S>) -> (Vec2<S>, S) {
    let part = vec2(f.tr(), f[(1, 0)] - f[(0, 1)]);
    let size = norm(part);
    let no_turn = vec2(S::whole(1), S::whole(0));
    (size.less(negligible()).select(no_turn, part / size), size)
}

fn reflection_part<S: Real>(f: Mat2<S>) -> Vec2<S> {
    vec2(f[(0, 0)] - f[(1, 1)], f[(1, 0)] + f[(0, 1)])
}

/// The unit vector that a reflection leaves in place, which has half the angle of `mirror`.
fn mirror_line<S: Real>(mirror: Vec2<S>, length: S) -> Vec2<S> {
    // Of the two formulas for a half angle, take the one that does not cancel.
    let long = length + mirror.x.abs() + negligible();
    let line = normalize(vec2(long, mirror.y));
    mirror.x.less(S::whole(0)).select(vec2(line.y, line.x), line)
}

/// The rotation that takes the first axis to a unit vector.
fn rotation_to<S: Real>(direction: Vec2<S>) -> Mat2<S> {
    Matrix::from_columns([direction, perp(direction)])
}
