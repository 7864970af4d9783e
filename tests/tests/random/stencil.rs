//! Stencils of any width behind one type, and values whose number is known only at run time.

use std::cell::RefCell;

use summand::prelude::BSpline;
use summand_ir::{Bits, Traced, TracedScalar, Value, record};
use summand_math::{Bool, Leaf, Over, Real};
use summand_runtime::staging::{NodeIndex, Pair, ParticleIndex, Stencil};
use summand_runtime::{Basis, Float};

use crate::program::{Reduce, Sum, Type};
use crate::storage::Item;

const MOST_IN_A_BUNDLE: usize = 24;

/// Some traced scalars of any types.
#[derive(Clone, Copy)]
pub struct Bundle(usize, [Value; MOST_IN_A_BUNDLE]);

thread_local! {
    /// What a blank bundle holds: the types of the terms of the current sum.
    static BLANK: RefCell<Vec<Type>> = const { RefCell::new(Vec::new()) };
}

impl Bundle {
    pub fn values(self) -> impl Iterator<Item = Value> {
        self.1.into_iter().take(self.0)
    }
}

impl FromIterator<Value> for Bundle {
    fn from_iter<I: IntoIterator<Item = Value>>(values: I) -> Self {
        values.into_iter().fold(Self(0, [Value::NONE; _]), |Self(count, mut all), value| {
            all[count] = value;
            Self(count + 1, all)
        })
    }
}

impl summand_math::Value for Bundle {
    fn blank() -> Self {
        BLANK.with_borrow(|types| types.iter().map(|&ty| record::constant(ty, Bits(0))).collect())
    }

    fn visit(&mut self, visitor: &mut impl FnMut(Leaf<'_>)) {
        self.1[..self.0].iter_mut().for_each(|value| visitor(Leaf::Traced(&mut value.0)));
    }
}

/// The B-spline of any width, as a user might write it.
#[derive(Clone, Copy)]
struct Spline<const WIDTH: usize>;

impl<S: Real, const WIDTH: usize> Basis<S> for Spline<WIDTH> {
    const WIDTH: usize = WIDTH;

    fn weight<R: Over<S>>(&self, r: R) -> R {
        let zero = R::whole(0);
        let distance = r.less(zero).branch(|| -r, || r);
        let mut coefficient = 1.0 / (1..WIDTH).product::<usize>() as f64;
        (0..WIDTH.div_ceil(2)).fold(zero, |sum, k| {
            let to_knot = (R::literal(WIDTH as f64 / 2.0 - k as f64) - distance).max(zero);
            let term = (1..WIDTH).fold(R::literal(coefficient), |power, _| power * to_knot);
            coefficient *= -((WIDTH - k) as f64) / (k + 1) as f64;
            sum + term
        })
    }
}

pub trait AnyPair {
    fn weight(&self, axes: &[usize]) -> Value;
    fn offset(&self, axis: usize) -> Value;
}

impl<T: Float, B: Basis<Traced<T>>, const D: usize> AnyPair for Pair<T, B, D> {
    fn weight(&self, axes: &[usize]) -> Value {
        match *axes {
            [] => self.weight().value(),
            [axis] => self.gradient().0[axis].value(),
            _ => self.hessian().0[axes[0]][axes[1]].value(),
        }
    }

    fn offset(&self, axis: usize) -> Value {
        self.offset().0[axis].value()
    }
}

pub type Terms<'a> = &'a mut dyn FnMut(&dyn AnyPair) -> Bundle;
pub type Particle<T, const D: usize> = ParticleIndex<Item<T, D>>;
pub type Node<T, const D: usize> = NodeIndex<Item<T, D>, D>;

pub trait AnyStencil<T: Float, const D: usize> {
    fn gather(&self, sum: &Sum, terms: Terms<'_>) -> Bundle;
    fn scatter(&self, reduce: Reduce, terms: Terms<'_>) -> Bundle;
    fn finish(&self, p: Particle<T, D>, i: Node<T, D>);
}

impl<T: Float, B: Basis<Traced<T>>, const D: usize> AnyStencil<T, D> for Stencil<T, B, D> {
    fn gather(&self, sum: &Sum, terms: Terms<'_>) -> Bundle {
        BLANK.set(sum.terms.iter().map(|term| term.1).collect());
        self.gather(sum.reduce, |pair| terms(pair))
    }

    fn scatter(&self, reduce: Reduce, terms: Terms<'_>) -> Bundle {
        self.scatter(reduce, |pair| terms(pair))
    }

    fn finish(&self, p: Particle<T, D>, i: Node<T, D>) {
        self.finish(p, i);
    }
}

pub fn weigh<T: Float, const D: usize>(
    p: Particle<T, D>,
    i: Node<T, D>,
    width: usize,
    order: usize,
) -> Box<dyn AnyStencil<T, D>> {
    p.lazily();
    match width {
        1 => Box::new(Stencil::new(p, i, Spline::<1>, order)),
        2 => Box::new(Stencil::new(p, i, BSpline::<1>, order)),
        3 => Box::new(Stencil::new(p, i, BSpline::<2>, order)),
        4 => Box::new(Stencil::new(p, i, BSpline::<3>, order)),
        5 => Box::new(Stencil::new(p, i, Spline::<5>, order)),
        6 => Box::new(Stencil::new(p, i, Spline::<6>, order)),
        _ => unreachable!("no spline of width {width} is compiled"),
    }
}
