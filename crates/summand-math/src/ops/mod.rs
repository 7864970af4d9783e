//! What the macros expand operators to.
//!
//! `std::ops` cannot give `S * Matrix<S>` for a generic `S`, so each operator is a trait on the
//! pair of operands, implemented for [`Op`], and a free function that calls it.

/// Declares an operator's trait and its function.
macro_rules! operator {
    ($(#[doc = $doc:literal])+ $name:ident $(<$kind:ident>)?, $function:ident, $($error:tt)+) => {
        #[doc = concat!("The pairs that [`", stringify!($function), "`] takes.")]
        #[diagnostic::on_unimplemented($($error)+)]
        pub trait $name<L, R $(, $kind)?> {
            /// The result.
            type Output;

            $(#[doc = $doc])+
            fn $function(left: L, right: R) -> Self::Output;
        }

        $(#[doc = $doc])+
        pub fn $function<L, R, Output $(, $kind)?>(left: L, right: R) -> Output
        where
            // A projection in the return type would make rustc report each mistake twice.
            Op: $name<L, R $(, $kind)?, Output = Output>,
        {
            <Op as $name<L, R $(, $kind)?>>::$function(left, right)
        }

        // Left with one candidate, rustc would infer `R` from `L` and report a bare mismatch of
        // types in place of our wording. So there are always two that no program can use.
        operator!(@decoy 0 $name $function $($kind)?);
        operator!(@decoy 1 $name $function $($kind)?);
    };
    (@decoy $number:literal $name:ident $function:ident $($kind:ident)?) => {
        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl<L> $name<L, kind::Never<$number> $(, operator!(@never $kind))?> for Op {
            type Output = L;

            fn $function(_: L, never: kind::Never<$number>) -> L {
                match never {}
            }
        }
    };
    (@never $kind:ident) => { kind::Never<0> };
}

/// Implements an operator for one pair of types.
macro_rules! rule {
    (
        [$($generics:tt)*] $name:ident $(<$kind:ty>)? :: $function:ident
        ($left:tt: $l:ty, $right:tt: $r:ty) -> $output:ty $body:block
    ) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $name<$l, $r $(, $kind)?> for Op {
            type Output = $output;

            fn $function($left: $l, $right: $r) -> $output $body
        }
    };
}

mod arithmetic;
mod index;
mod logic;
mod products;

pub use arithmetic::{
    Add, Div, DivOrZero, Mul, Rem, Sub, add, div, div_or_zero, mul, neg, rem, sub,
};
pub use index::{Index, WithIndex, index, with_index};
pub use logic::{
    BitAnd, BitOr, BitXor, Equal, Greater, GreaterOrEqual, Less, LessOrEqual, Not, Shl, Shr,
};
pub use logic::{bit_and, bit_or, bit_xor, eq, ge, gt, le, lt, ne, not, shl, shr};
pub use products::{DoubleDot, Outer, ddot, outer};

use crate::{Bool, Identity, Int, Matrix, Number, Real, Value};

/// The type that every operator is implemented for.
#[derive(Clone, Copy, Debug)]
pub struct Op;

/// Inferred markers that keep apart impls which coherence cannot tell apart, such as one for all
/// reals and one for all integers.
pub mod kind {
    /// Reals, and tensors of them.
    #[derive(Debug)]
    pub enum Reals {}

    /// Integers, and tensors of them.
    #[derive(Debug)]
    pub enum Integers {}

    /// Reals and integers alike, and tensors of them.
    #[derive(Debug)]
    pub enum Numbers {}

    /// Truth values.
    #[derive(Debug)]
    pub enum Bools {}

    /// Plain enums.
    #[derive(Debug)]
    pub enum Enums {}

    /// An operand that cannot exist.
    #[derive(Debug)]
    pub enum Never<const NUMBER: u8> {}
}

/// A number, a tensor or a multiple of the identity.
#[diagnostic::on_unimplemented(message = "cannot do arithmetic with a `{Self}`")]
pub trait Operand: Value {
    /// The type of a component.
    type Scalar: Number;

    /// Combines corresponding components.
    fn zip_components(
        self,
        other: Self,
        f: impl FnMut(Self::Scalar, Self::Scalar) -> Self::Scalar,
    ) -> Self;

    /// Applies `f` to every component.
    fn map_components(self, mut f: impl FnMut(Self::Scalar) -> Self::Scalar) -> Self {
        self.zip_components(self, |component, _| f(component))
    }
}

#[diagnostic::do_not_recommend]
impl<N: Number> Operand for N {
    type Scalar = N;

    fn zip_components(self, other: N, mut f: impl FnMut(N, N) -> N) -> N {
        f(self, other)
    }
}

/// An integer literal as a number of the other operand's type.
pub fn whole_like<T: Operand>(_operand: &T, value: i64) -> T::Scalar {
    Number::whole(value)
}

/// A real literal in the other operand's precision.
pub fn real_like<T: Operand<Scalar: Real>>(_operand: &T, value: f64) -> T::Scalar {
    Real::literal(value)
}

/// What may be stored in a place of type `T`.
#[diagnostic::on_unimplemented(message = "expected a `{T}`, but this is a `{Self}`")]
pub trait Coerce<T> {
    /// Converts to `T`.
    fn coerce(self) -> T;
}

#[diagnostic::do_not_recommend]
impl<T> Coerce<T> for T {
    fn coerce(self) -> T {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<S: Number, const D: usize> Coerce<Matrix<S, D>> for Identity<S> {
    fn coerce(self) -> Matrix<S, D> {
        self.into()
    }
}

/// Passes a `T` through, and turns a multiple of the identity into a square matrix.
pub fn coerce<T>(value: impl Coerce<T>) -> T {
    value.coerce()
}

/// The most rounds that [`for_range`] unrolls.
const UNROLLED_ROUNDS: i64 = 16;

/// `for k in start..end { state = body(k, state) }`, unrolled if it is short and known to be.
pub fn for_range<K: Int, V: Value>(
    start: K,
    end: K,
    state: V,
    mut body: impl FnMut(K, V) -> V,
) -> V {
    if let Some(rounds) = short_range(start, end) {
        return rounds.fold(state, |state, k| body(K::whole(k), state));
    }
    let step = |(k, state): (K, V)| (k.plus(K::whole(1)), body(k, state));
    K::Bool::repeat((start, state), |(k, _)| k.less(end), step).1
}

/// As [`for_range`], but no round starts once the state is `stopped`.
pub fn for_range_until<K: Int, V: Value>(
    start: K,
    end: K,
    state: V,
    stopped: impl Fn(V) -> K::Bool,
    mut body: impl FnMut(K, V) -> V,
) -> V {
    if let Some(rounds) = short_range(start, end) {
        let round = |state, k| stopped(state).branch(|| state, || body(K::whole(k), state));
        return rounds.fold(state, round);
    }
    let step = |(k, state): (K, V)| (k.plus(K::whole(1)), body(k, state));
    K::Bool::repeat((start, state), |(k, state)| k.less(end) & !stopped(state), step).1
}

fn short_range<K: Int>(start: K, end: K) -> Option<std::ops::Range<i64>> {
    let (start, end) = (start.known()?, end.known()?);
    (end - start <= UNROLLED_ROUNDS).then_some(start..end)
}
