//! What the macros expand to must type-check for any precision and dimension, and be right.

use summand_math::ops::*;
use summand_math::prelude::*;
use summand_math::{Bool, Dual, Enum, Lift, Number, Origin, Variants};

fn neo_hookean<S: Real, const D: usize>(f: Matrix<S, D>, mu: S, lambda: S) -> Matrix<S, D> {
    let (j, i) = (det(f), Identity(S::literal(1.0)));
    div(add(mul(mu, sub(mul(f, f.t()), i)), mul(mul(lambda, ln(j)), i)), j)
}

#[test]
fn a_material_runs_in_every_dimension() {
    let stress = neo_hookean(diag(vec2(2.0, 0.5)), 3.0, 7.0);
    assert_eq!(stress, diag(vec2(9.0, -2.25)));
    assert_eq!(neo_hookean(Mat3::<f32>::identity(), 3.0, 7.0), Mat3::zero());
    let stretched = neo_hookean(Matrix([[Dual::variable(1.0)]]), Dual::whole(3), Dual::whole(7));
    assert_eq!(stretched[(0, 0)].derivative, 13.0);
}

fn identities<S: Real, const D: usize>(a: Matrix<S, D>, v: Vector<S, D>) -> S::Bool {
    let two = whole_like(&a, 2);
    let i = Identity(two);
    let full: Matrix<S, D> = coerce(i);
    eq(add(a, i), add(a, full))
        & eq(add(i, a), add(full, a))
        & eq(sub(a, i), sub(a, full))
        & eq(sub(i, a), sub(full, a))
        & eq(mul(i, a), mul(full, a))
        & eq(mul(a, i), mul(a, two))
        & eq(mul(i, v), mul(full, v))
        & eq(mul(v, i), mul(two, v))
        & eq(add(i, i), mul(i, i))
        & eq(sub(i, mul(two, i)), neg(i))
        & eq(div(i, two), mul(i, real_like(&i, 0.5)))
        & ne(v, neg(v))
}

#[test]
fn the_identity_acts_as_its_matrix() {
    assert!(identities::<f64, 2>(mat2([1.0, 2.0], [3.0, 4.0]), vec2(5.0, 6.0)));
}

fn quotients<S: Real, const D: usize>(
    v: Vector<S, D>,
    m: S,
    k: S::Int,
) -> (Vector<S, D>, S, S::Int) {
    (div_or_zero(v, m), div_or_zero(m, m), div_or_zero(k, whole_like(&k, 2)))
}

#[test]
fn dividing_by_an_empty_node_gives_zero() {
    assert_eq!(quotients(vec2(1.0, f64::NAN), -0.0, 7), (Vector::zero(), 0.0, 3));
    assert_eq!(quotients(vec2(1.0, 3.0), 2.0, -7), (vec2(0.5, 1.5), 1.0, -3));
}

fn integers<S: Real>(k: S::Int, u: S::Uint) -> (Vec2<S::Int>, S::Uint, S::Bool) {
    let one = whole_like(&u, 1);
    let cell = add(mul(k, vec2(k, Number::whole(1))), Vector::unit(Number::whole(1)));
    let bits = bit_xor(bit_or(shl(u, one), one), bit_and(shr(u, one), not(one)));
    let positive = gt(max(k, Number::whole(0)), whole_like(&k, 0));
    (
        rem(cell, whole_like(&cell, 7)),
        bits,
        bit_and(eq(positive, ge(k, k)), not(ne(le(k, k), positive))),
    )
}

#[test]
fn integers_and_conditions() {
    assert_eq!(integers::<f32>(3, 4), (vec2(2, 4), 11, true));
    assert!(!integers::<f32>(-3, 4).2);
    assert_eq!(add(i32::MAX, 1), i32::MIN);
    assert_eq!(mul(vec1(u32::MAX), 2), vec1(u32::MAX - 1));
}

fn literals<S: Real, const D: usize>(v: Vector<S, D>) -> Vector<S, D> {
    let cubed = powi(v, Number::whole(3));
    let bounded = clamp(cubed, S::literal(2.0), Vector::splat(S::literal(20.0)));
    add(pow(bounded, Number::whole(1)), Vector::unit(Number::whole(0)))
}

#[test]
fn signatures_give_literals_their_types() {
    assert_eq!(literals(vec3(1.0, 2.0, 3.0)), vec3(3.0, 8.0, 20.0));
}

fn subscripts<S: Real, const D: usize>(a: Matrix<S, D>, k: S::Int) -> (Matrix<S, D>, S) {
    let a = with_index(a, 0, index(a, k));
    let a = with_index(a, (k, 0), index(index(a, k), k));
    let t = with_index(outer(a, a), (k, 0, k, 0), S::whole(-1));
    (a, index(t, (k, 0, k, 0)) + index([a, neg(a)], k).tr())
}

#[test]
fn subscripts_read_and_write() {
    assert_eq!(subscripts(mat2([1.0, 2.0], [3.0, 4.0]), 1), (mat2([3.0, 4.0], [4.0, 4.0]), -8.0));
}

#[test]
#[should_panic(expected = "index out of range")]
fn a_subscript_out_of_range_is_a_fault() {
    index(vec2(1.0, 2.0), -1);
}

#[test]
fn short_and_long_loops_agree_with_the_closed_form() {
    for end in [-3, 2, 5, 18, 19, 100] {
        let expected = if end > 2 { end * (end - 1) / 2 - 1 } else { 0 };
        assert_eq!(for_range(2, end, 0, |k, sum| sum + k), expected);
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Phase {
    Water,
    Snow,
}

impl Variants for Phase {
    const NAMES: &[&str] = &["Water", "Snow"];

    fn index(self) -> i32 {
        self as i32
    }

    fn from_index(index: i32) -> Option<Self> {
        [Self::Water, Self::Snow].get(usize::try_from(index).ok()?).copied()
    }
}

fn melt<S: Real>(phase: Enum<Phase, S>) -> Enum<Phase, S> {
    (eq(phase, Phase::Snow) & ne(phase, Enum::from(Phase::Water)))
        .select(Phase::Water.into(), phase)
}

#[test]
fn enums_compare_and_select() {
    assert_eq!(melt::<f32>(Phase::Snow.into()).known(), Some(Phase::Water));
    assert_eq!(format!("{:?}", Enum::<Phase, f64>::from(Phase::Snow)), "Snow");
}

fn captures<S: Real>() -> (Vec2<S>, S::Int, S::Uint, [S::Bool; 1]) {
    let dt = 0.5;
    let dt = Lift::<S>::lift(&dt, Origin::Argument).abs();
    let host = (vec2(2.0_f32, 4.0), 3_usize, 4_u64, [true]);
    let (v, count, seed, flags) = Lift::<S>::lift(&host, Origin::Argument);
    (mul(dt, v), count, seed, flags)
}

#[test]
fn host_values_take_the_precision_of_the_code() {
    assert_eq!(captures::<f64>(), (vec2(1.0, 2.0), 3, 4, [true]));
}
