//! Budgets for what a kernel records. A multiplication and an addition count as two.

use summand_math::prelude::*;
use summand_math::{Number, elementary, ops};

use crate::probe::{Probe, cost_of};

type Single = Probe<f32>;

#[track_caller]
fn assert_within<T>(operations: u64, roots_and_divisions: u64, code: impl FnOnce() -> T) {
    let cost = cost_of(code);
    assert!(cost.operations <= operations, "{cost:?}");
    assert!(cost.roots_and_divisions <= roots_and_divisions, "{cost:?}");
    assert_eq!(cost.branches_and_loops, 0);
}

#[test]
fn decompositions() {
    assert_within(400, 22, || svd(Mat3::<Single>::identity()));
    assert_within(410, 23, || svd(Mat3::<Probe<f64>>::identity()));
    assert_within(505, 22, || polar(Mat3::<Single>::identity()));
    assert_within(285, 13, || sym_eigen(Mat3::<Single>::identity()));
    assert_within(70, 8, || svd(Mat2::<Single>::identity()));
    assert_within(55, 4, || polar(Mat2::<Single>::identity()));
    assert_within(50, 5, || sym_eigen(Mat2::<Single>::identity()));
}

#[test]
fn elementary_functions() {
    let x = Single::whole(2);
    assert_within(26, 0, || elementary::exp(x));
    assert_within(30, 1, || elementary::ln(x));
    assert_within(50, 0, || elementary::sin(x));
    assert_within(50, 1, || elementary::tanh(x));
    assert_within(95, 1, || elementary::powf(x, x));
    assert_within(50, 1, || elementary::atan2(x, x));
}

#[test]
fn tensor_algebra_wastes_nothing() {
    let (a, v) = (Mat3::<Single>::identity(), Vec3::<Single>::zero());
    assert_within(5, 0, || dot(v, v));
    assert_within(45, 0, || a * a);
    assert_within(14, 0, || det(a));
    assert_within(3, 0, || a - Identity(v.x));
    assert_within(6, 0, || sym(a));
    assert_within(0, 0, || ops::with_index(a, (1, 2), ops::index(v, 0)));
}
