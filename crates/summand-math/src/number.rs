//! The scalar traits: truth values, integers and reals.

use std::any::Any;
use std::fmt::Debug;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Rem, Sub};

use crate::decompose::{self, Eigen, Polar, Svd};
use crate::{Matrix, Value, derived};

/// How a host number enters a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Part of the code: the compiler folds it, and another value is another kernel.
    Constant,
    /// Passed at launch: another value runs the same code.
    Argument,
}

/// A failed run-time check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fault {
    /// An index lies outside a vector, a matrix or an array.
    Index,
    /// An integer was divided by zero.
    DivisionByZero,
}

/// A truth value, and the control flow that depends on one.
#[diagnostic::on_unimplemented(
    message = "a condition must be true or false, but this is a `{Self}`",
    note = "compare it with something, as in `m[i] > 0.0`"
)]
pub trait Bool:
    Value
    + Debug
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + 'static
{
    /// Converts a host value.
    fn from_host(value: bool, origin: Origin) -> Self;

    /// The value, if it is known without running a kernel.
    fn known(self) -> Option<bool>;

    /// Picks one of two values that have both been computed.
    fn select<V: Value>(self, if_true: V, if_false: V) -> V;

    /// Runs one of two closures. The other has no effect.
    fn branch<V: Value>(self, if_true: impl FnOnce() -> V, if_false: impl FnOnce() -> V) -> V;

    /// `while test(state) { state = step(state) }`.
    fn repeat<V: Value>(state: V, test: impl FnMut(V) -> Self, step: impl FnMut(V) -> V) -> V;

    /// Fails unless `self` is true: a panic on the host, an error from a kernel.
    fn require(self, fault: Fault);

    /// Runs `body` as the built-in function `name`, which a compiler may treat as a whole.
    fn call<A: Value, R: Value>(name: &'static str, arguments: A, body: impl FnOnce(A) -> R) -> R;
}

/// A number without its type, on its way through [`Number::cast`].
#[derive(Clone, Copy, Debug)]
pub enum Erased {
    /// A host real.
    Real(f64),
    /// A host integer.
    Int(i64),
    /// The handle of a traced number.
    Traced(u32),
}

/// What integers and reals share.
///
/// Methods avoid the names of `Ord` and `PartialOrd`, so that calls on `i32` stay unambiguous.
pub trait Number:
    Value
    + Debug
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + 'static
{
    /// The result of a comparison.
    type Bool: Bool;

    /// A whole number as a constant of this type.
    fn whole(value: i64) -> Self;

    /// Drops the type.
    fn erase(self) -> Erased;

    /// Converts as `as` does: reals truncate and saturate, integers wrap.
    fn from_erased(value: Erased) -> Self;

    /// `self < other`.
    fn less(self, other: Self) -> Self::Bool;

    /// `self <= other`.
    fn less_or_equal(self, other: Self) -> Self::Bool;

    /// `self == other`.
    fn equal(self, other: Self) -> Self::Bool;

    /// `other` if it is less than `self`, or else `self`. So a NaN in `self` survives.
    fn smaller(self, other: Self) -> Self;

    /// `other` if it is greater than `self`, or else `self`. So a NaN in `self` survives.
    fn larger(self, other: Self) -> Self;

    /// The absolute value.
    fn magnitude(self) -> Self;

    /// `-self`; integers wrap.
    fn negated(self) -> Self;

    /// `self + other`; integers wrap, on the host as in a kernel.
    fn plus(self, other: Self) -> Self {
        self + other
    }

    /// `self - other`; integers wrap.
    fn minus(self, other: Self) -> Self {
        self - other
    }

    /// `self * other`; integers wrap.
    fn times(self, other: Self) -> Self {
        self * other
    }

    /// `self as N`.
    fn cast<N: Number>(self) -> N {
        // A dual number keeps its derivative through a cast to its own type.
        let same = (&self as &dyn Any).downcast_ref().copied();
        same.unwrap_or_else(|| N::from_erased(self.erase()))
    }
}

/// A 32-bit integer.
pub trait Int:
    Number + Not<Output = Self> + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self>
{
    /// Converts a host integer. One that does not fit is a panic on the host and an error from a
    /// kernel.
    fn from_host(value: i128, origin: Origin) -> Self;

    /// The value, if it is known without running a kernel.
    fn known(self) -> Option<i64>;

    /// `self << (count % 32)`.
    fn shift_left(self, count: Self) -> Self;

    /// `self >> (count % 32)`.
    fn shift_right(self, count: Self) -> Self;
}

macro_rules! functions_of_one_real {
    ($($(#[$doc:meta])* $name:ident)*) => { $($(#[$doc])* fn $name(self) -> Self;)* };
}

/// A real number: `f32`, `f64`, a traced one of those, or a dual number over any of them.
#[diagnostic::on_unimplemented(message = "expected a real number, but this is a `{Self}`")]
pub trait Real: Number + Neg<Output = Self> {
    /// The `i32` that goes with this real.
    type Int: Int<Bool = Self::Bool>;
    /// The `u32` that goes with this real.
    type Uint: Int<Bool = Self::Bool>;
    /// The precision: `f32` or `f64`.
    type Host: HostReal;

    /// Converts a host number, rounding it to this precision.
    fn from_host(value: f64, origin: Origin) -> Self;

    /// A constant.
    fn literal(value: f64) -> Self {
        Self::from_host(value, Origin::Constant)
    }

    functions_of_one_real! {
        /// The square root.
        sqrt
        /// Rounds down.
        floor
        /// Rounds up.
        ceil
        /// Rounds towards zero.
        trunc
        /// Rounds to the nearest whole number, and a tie to the even one.
        round_ties_even
        /// `e` to this power.
        exp
        /// The natural logarithm.
        ln
        /// The sine.
        sin
        /// The cosine.
        cos
        /// The hyperbolic tangent.
        tanh
    }

    /// `self` to a real power.
    fn powf(self, exponent: Self) -> Self;

    /// The angle of the point `(x, self)`.
    fn atan2(self, x: Self) -> Self;

    /// The magnitude of `self` with the sign of `sign`.
    fn copysign(self, sign: Self) -> Self;

    /// The absolute value.
    fn abs(self) -> Self {
        self.magnitude()
    }

    /// See [`Number::smaller`].
    fn min(self, other: Self) -> Self {
        self.smaller(other)
    }

    /// See [`Number::larger`].
    fn max(self, other: Self) -> Self {
        self.larger(other)
    }

    /// The nearest number in `low..=high`. NaN stays NaN.
    fn clamp(self, low: Self, high: Self) -> Self {
        self.larger(low).smaller(high)
    }

    /// Whether this is neither infinite nor NaN.
    fn is_finite(self) -> Self::Bool {
        self.magnitude().less(Self::literal(f64::INFINITY))
    }

    /// Whether this is NaN.
    fn is_nan(self) -> Self::Bool {
        !self.equal(self)
    }

    /// `1 / self`.
    fn recip(self) -> Self {
        Self::whole(1) / self
    }

    /// One with the sign of `self`, even of a zero. NaN stays NaN.
    fn signum(self) -> Self {
        self.equal(self).select(Self::whole(1).copysign(self), self)
    }

    /// Rounds to the nearest whole number, and a tie away from zero.
    fn round(self) -> Self {
        derived::round(self)
    }

    /// `self - self.trunc()`.
    fn fract(self) -> Self {
        self - self.trunc()
    }

    /// `self` to a whole power, by repeated squaring.
    fn powi(self, exponent: Self::Int) -> Self {
        derived::powi(self, exponent)
    }

    /// The cube root.
    fn cbrt(self) -> Self {
        derived::cbrt(self)
    }

    /// The logarithm to base 2.
    fn log2(self) -> Self {
        self.ln() * Self::literal(std::f64::consts::LOG2_E)
    }

    /// The logarithm to base 10.
    fn log10(self) -> Self {
        self.ln() * Self::literal(std::f64::consts::LOG10_E)
    }

    /// The tangent.
    fn tan(self) -> Self {
        self.sin() / self.cos()
    }

    /// The inverse sine.
    fn asin(self) -> Self {
        self.atan2(derived::other_leg(self))
    }

    /// The inverse cosine.
    fn acos(self) -> Self {
        derived::other_leg(self).atan2(self)
    }

    /// The inverse tangent.
    fn atan(self) -> Self {
        self.atan2(Self::whole(1))
    }

    /// The hyperbolic sine.
    fn sinh(self) -> Self {
        // A difference of exponentials would cancel near zero.
        self.tanh() * self.cosh()
    }

    /// The hyperbolic cosine.
    fn cosh(self) -> Self {
        let (half, growing) = (Self::literal(0.5), self.abs().exp());
        half * growing + half / growing
    }

    /// What [`svd`](crate::svd) calls, so that dual numbers can supply their own derivative.
    #[doc(hidden)]
    fn svd_of<const D: usize>(f: Matrix<Self, D>) -> Svd<Self, D> {
        decompose::builtin_svd(f)
    }

    /// Likewise for [`polar`](crate::polar).
    #[doc(hidden)]
    fn polar_of<const D: usize>(f: Matrix<Self, D>) -> Polar<Self, D> {
        decompose::builtin_polar(f)
    }

    /// Likewise for [`sym_eigen`](crate::sym_eigen).
    #[doc(hidden)]
    fn sym_eigen_of<const D: usize>(a: Matrix<Self, D>) -> Eigen<Self, D> {
        decompose::builtin_sym_eigen(a)
    }
}

/// Access to a real's binary exponent, from which `exp` and `ln` are built.
pub trait Exponents: Real {
    /// `2^self`, where `self` is a whole number that is the exponent of a normal number.
    fn power_of_two(self) -> Self;

    /// `floor(log2(self))` of a positive normal number.
    fn exponent(self) -> Self;

    /// A positive normal number scaled by a power of two into `1..2`.
    fn mantissa(self) -> Self;
}

/// `f32` or `f64`.
pub trait HostReal:
    Exponents
    + Real<Bool = bool, Int = i32, Uint = u32, Host = Self>
    + PartialOrd
    + Default
    + Into<f64>
    + std::fmt::Display
    + Send
    + Sync
{
    /// 32 or 64.
    const BITS: u32;
    /// The gap between 1 and the next number.
    const EPSILON: f64;
    /// The least positive normal number. Kernels may flush smaller results to zero.
    const MIN_POSITIVE: f64;
}
