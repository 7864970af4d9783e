//! Scalars that compute on the host but behave as a kernel's do: no value is known in advance,
//! `a * b + c` is fused, and every operation is counted.

use std::cell::Cell;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Rem, Sub};

use summand_math::{
    Bool, Erased, Exponents, Fault, HostReal, Int, Leaf, Number, Origin, Real, Value,
};

/// What a piece of code would record, before common subexpressions or dead code are removed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub operations: u64,
    pub roots_and_divisions: u64,
    pub branches_and_loops: u64,
}

thread_local!(static COST: Cell<Cost> = Cell::default());

pub fn cost_of<T>(code: impl FnOnce() -> T) -> Cost {
    COST.take();
    code();
    COST.take()
}

fn charge(update: impl FnOnce(&mut Cost)) {
    let mut cost = COST.get();
    update(&mut cost);
    COST.set(cost);
}

#[derive(Clone, Copy, Debug)]
pub struct Probe<T> {
    pub value: T,
    /// The factors, if this is a product that a sum may fuse.
    factors: Option<(T, T)>,
}

impl<T> Probe<T> {
    pub fn new(value: T) -> Self {
        Self { value, factors: None }
    }

    fn computed(value: T) -> Self {
        charge(|cost| cost.operations += 1);
        Self::new(value)
    }

    fn computed_slowly(value: T) -> Self {
        charge(|cost| cost.roots_and_divisions += 1);
        Self::computed(value)
    }
}

impl<T: Value> Value for Probe<T> {
    fn blank() -> Self {
        Self::new(T::blank())
    }

    fn visit(&mut self, visitor: &mut impl FnMut(Leaf<'_>)) {
        self.value.visit(visitor);
    }
}

pub trait Host: Number<Bool = bool> {
    fn fused(a: Self, b: Self, c: Self) -> Self {
        a.times(b).plus(c)
    }
}

impl Host for i32 {}

impl Host for u32 {}

impl Host for f32 {
    fn fused(a: f32, b: f32, c: f32) -> f32 {
        a.mul_add(b, c)
    }
}

impl Host for f64 {
    fn fused(a: f64, b: f64, c: f64) -> f64 {
        a.mul_add(b, c)
    }
}

impl<T: Host> Add for Probe<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::computed(match (self.factors, other.factors) {
            (_, Some((a, b))) => T::fused(a, b, self.value),
            (Some((a, b)), _) => T::fused(a, b, other.value),
            _ => self.value.plus(other.value),
        })
    }
}

impl<T: Host> Sub for Probe<T> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        let factors = other.factors.map(|(a, b)| (a.negated(), b));
        self.plus(Self { value: other.value.negated(), factors })
    }
}

impl<T: Host> Mul for Probe<T> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let factors = Some((self.value, other.value));
        Self { factors, ..Self::computed(self.value.times(other.value)) }
    }
}

macro_rules! operators {
    ($($name:ident $method:ident($($other:ident)?) $wrap:ident;)*) => {$(
        impl<T: $name<Output = T>> $name for Probe<T> {
            type Output = Self;

            fn $method(self $(, $other: Self)?) -> Self {
                Self::$wrap(self.value.$method($($other.value)?))
            }
        }
    )*};
}
operators! {
    Div div(other) computed_slowly;
    Rem rem(other) computed_slowly;
    Neg neg() computed;
    Not not() computed;
    BitAnd bitand(other) computed;
    BitOr bitor(other) computed;
    BitXor bitxor(other) computed;
}

macro_rules! methods {
    ($output:ty: $($method:ident($($other:ident)?))*) => {$(
        fn $method(self $(, $other: Self)?) -> $output {
            Probe::computed(self.value.$method($($other.value)?))
        }
    )*};
}

impl Bool for Probe<bool> {
    fn from_host(value: bool, _: Origin) -> Self {
        Self::new(value)
    }

    fn known(self) -> Option<bool> {
        None
    }

    fn select<V: Value>(self, mut if_true: V, if_false: V) -> V {
        if_true.visit(&mut |_| charge(|cost| cost.operations += 1));
        self.value.select(if_true, if_false)
    }

    fn branch<V: Value>(self, if_true: impl FnOnce() -> V, if_false: impl FnOnce() -> V) -> V {
        charge(|cost| cost.branches_and_loops += 1);
        self.value.branch(if_true, if_false)
    }

    fn repeat<V: Value>(state: V, mut test: impl FnMut(V) -> Self, step: impl FnMut(V) -> V) -> V {
        charge(|cost| cost.branches_and_loops += 1);
        bool::repeat(state, |state| test(state).value, step)
    }

    fn require(self, fault: Fault) {
        self.value.require(fault);
    }

    fn call<A: Value, R: Value>(_: &'static str, arguments: A, body: impl FnOnce(A) -> R) -> R {
        body(arguments)
    }
}

impl<T: Host> Number for Probe<T> {
    type Bool = Probe<bool>;

    fn whole(value: i64) -> Self {
        Self::new(T::whole(value))
    }

    fn erase(self) -> Erased {
        self.value.erase()
    }

    fn from_erased(value: Erased) -> Self {
        Self::computed(T::from_erased(value))
    }

    methods! { Probe<bool>: less(other) less_or_equal(other) equal(other) }
    methods! { Self: smaller(other) larger(other) magnitude() negated() }
}

impl<T: Host + Int> Int for Probe<T> {
    fn from_host(value: i128, origin: Origin) -> Self {
        Self::new(T::from_host(value, origin))
    }

    fn known(self) -> Option<i64> {
        None
    }

    methods! { Self: shift_left(count) shift_right(count) }
}

impl<T: Host + HostReal> Real for Probe<T> {
    type Int = Probe<i32>;
    type Uint = Probe<u32>;
    type Host = T;

    fn from_host(value: f64, origin: Origin) -> Self {
        Self::new(T::from_host(value, origin))
    }

    fn sqrt(self) -> Self {
        Self::computed_slowly(self.value.sqrt())
    }

    methods! { Self: floor() ceil() trunc() round_ties_even() copysign(sign) }
    methods! { Self: exp() ln() sin() cos() tanh() powf(exponent) atan2(x) }
}

impl<T: Host + HostReal> Exponents for Probe<T> {
    methods! { Self: power_of_two() exponent() mantissa() }
}
