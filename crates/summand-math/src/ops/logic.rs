//! Comparisons, and operators on truth values and bits.

use super::{Op, Operand, kind};
use crate::{Bool, Enum, Int, Number, Origin, Real, Value, Variants};

macro_rules! orderings {
    ($($name:ident $function:ident($a:ident, $b:ident) $body:block $doc:literal;)*) => {$(
        operator! {
            #[doc = $doc]
            $name, $function,
            message = "cannot tell which of a `{L}` and a `{R}` is greater",
            label = "only two numbers of the same kind have an order",
            note = "compare a component or a `norm`; convert between integers and reals with `as`"
        }
        rule!([N: Number] $name::$function($a: N, $b: N) -> N::Bool $body);
    )*};
}
orderings! {
    Less lt(a, b) { a.less(b) } "`left < right`.";
    LessOrEqual le(a, b) { a.less_or_equal(b) } "`left <= right`.";
    Greater gt(a, b) { b.less(a) } "`left > right`.";
    GreaterOrEqual ge(a, b) { b.less_or_equal(a) } "`left >= right`.";
}

operator! {
    /// `left == right`. Tensors are equal if all their components are.
    Equal<Kind>, eq,
    message = "cannot compare a `{L}` with a `{R}`",
    label = "both sides must have the same type"
}

/// `left != right`.
pub fn ne<L, R, Output: Bool, Kind>(left: L, right: R) -> Output
where
    Op: Equal<L, R, Kind, Output = Output>,
{
    !eq(left, right)
}

rule!([B: Bool] Equal<kind::Bools>::eq(a: B, b: B) -> B { !(a ^ b) });
rule!([N: Number, T: Operand<Scalar = N>] Equal<kind::Numbers>::eq(a: T, b: T) -> N::Bool {
    let mut all = None;
    a.zip_components(b, |a, b| {
        let equal = a.equal(b);
        all = Some(all.map_or(equal, |so_far| so_far & equal));
        a
    });
    all.unwrap_or_else(|| Bool::from_host(true, Origin::Constant))
});
rule!([E, S: Real] Equal<kind::Enums>::eq(a: Enum<E, S>, b: Enum<E, S>) -> S::Bool {
    a.index().equal(b.index())
});
rule!([E: Variants, S: Real] Equal<kind::Enums>::eq(a: Enum<E, S>, b: E) -> S::Bool { a.is(b) });
rule!([E: Variants, S: Real] Equal<kind::Enums>::eq(a: E, b: Enum<E, S>) -> S::Bool { b.is(a) });

macro_rules! bitwise {
    ($($name:ident $function:ident $symbol:tt $doc:literal;)*) => {$(
        operator! {
            #[doc = $doc]
            $name, $function,
            message = "cannot combine a `{L}` and a `{R}` logically",
            label = "this takes two conditions, or two integers of the same type"
        }
        rule!([T: Value + std::ops::$name<Output = T>] $name::$function(a: T, b: T) -> T {
            a $symbol b
        });
    )*};
}
bitwise! {
    BitAnd bit_and & "`left & right`.";
    BitOr bit_or | "`left | right`.";
    BitXor bit_xor ^ "`left ^ right`, which is exclusive or and not a power.";
}

operator! {
    /// `left << right`.
    Shl, shl,
    message = "cannot shift a `{L}` by a `{R}`",
    label = "a shift takes two integers of the same type"
}

operator! {
    /// `left >> right`.
    Shr, shr,
    message = "cannot shift a `{L}` by a `{R}`",
    label = "a shift takes two integers of the same type"
}

rule!([K: Int] Shl::shl(a: K, b: K) -> K { a.shift_left(b) });
rule!([K: Int] Shr::shr(a: K, b: K) -> K { a.shift_right(b) });

/// What [`not`] takes: a truth value or an integer.
#[diagnostic::on_unimplemented(message = "`!` takes a condition, but this is a `{Self}`")]
pub trait Not: Sized {
    /// `!self`.
    fn complement(self) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Value + std::ops::Not<Output = T>> Not for T {
    fn complement(self) -> T {
        !self
    }
}

/// `!operand`.
pub fn not<T: Not>(operand: T) -> T {
    operand.complement()
}
