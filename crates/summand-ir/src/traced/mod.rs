//! Numbers that record what is done to them.

mod control;

use std::marker::PhantomData;
use std::ops;

use summand_math::{Erased, Exponents, HostReal, Int, Leaf, Number, Origin, Real};

use crate::record::{self, effect, emit};
use crate::{Binary, Bits, Fault, Op, Type, Unary, Value};

/// A real number of a kernel, with the precision `T`.
#[derive(Clone, Copy, Debug)]
pub struct Traced<T>(Value, PhantomData<T>);

/// An `i32` or a `u32` of a kernel.
#[derive(Clone, Copy, Debug)]
pub struct TracedInt<T>(Value, PhantomData<T>);

/// A truth value of a kernel.
#[derive(Clone, Copy, Debug)]
pub struct TracedBool(Value, PhantomData<bool>);

/// A typed handle on one value of the current recording.
pub trait TracedScalar: Copy {
    /// The type of the value.
    const TYPE: Type;

    /// Wraps a value of that type.
    fn wrap(value: Value) -> Self;

    /// The value.
    fn value(self) -> Value;
}

fn from_host<S: TracedScalar>(bits: Bits, origin: Origin) -> S {
    S::wrap(match origin {
        Origin::Constant => record::constant(S::TYPE, bits),
        Origin::Argument => record::argument(S::TYPE, bits),
    })
}

fn unary<S: TracedScalar>(op: Unary, a: S) -> S {
    S::wrap(emit(Op::Unary(op), S::TYPE, &[a.value()]))
}

fn binary<S: TracedScalar, R: TracedScalar>(op: Binary, a: S, b: S) -> R {
    R::wrap(emit(Op::Binary(op), R::TYPE, &[a.value(), b.value()]))
}

macro_rules! scalar {
    ([$($generics:tt)*] $name:ty, $type:expr) => {
        impl<$($generics)*> TracedScalar for $name {
            const TYPE: Type = $type;

            fn wrap(value: Value) -> Self {
                Self(value, PhantomData)
            }

            fn value(self) -> Value {
                self.0
            }
        }

        impl<$($generics)*> summand_math::Value for $name {
            fn blank() -> Self {
                from_host(Bits(0), Origin::Constant)
            }

            fn visit(&mut self, visitor: &mut impl FnMut(Leaf<'_>)) {
                visitor(Leaf::Traced(&mut self.0.0));
            }
        }
    };
}
scalar!([T: HostReal] Traced<T>, if T::BITS == 32 { Type::F32 } else { Type::F64 });
scalar!([] TracedInt<i32>, Type::I32);
scalar!([] TracedInt<u32>, Type::U32);
scalar!([] TracedBool, Type::Bool);

macro_rules! methods {
    ($($name:ident($($other:ident)?) $(-> $result:ty)? = $op:ident;)*) => {
        $(methods!(@one $name($($other)?) $($result)? = $op);)*
    };
    (@one $name:ident() = $op:ident) => { fn $name(self) -> Self { unary(Unary::$op, self) } };
    (@one $name:ident($other:ident) = $op:ident) => { methods!(@one $name($other) Self = $op); };
    (@one $name:ident($other:ident) $result:ty = $op:ident) => {
        fn $name(self, $other: Self) -> $result { binary(Binary::$op, self, $other) }
    };
}

macro_rules! operators {
    ($generics:tt $name:ty: $($trait:ident $method:ident $other:tt = $op:ident;)*) => {
        $(operators!(@one $generics $name: $trait $method $other = $op);)*
    };
    (@one [$($generics:tt)*] $name:ty: $trait:ident $method:ident $other:tt = $op:ident) => {
        impl<$($generics)*> ops::$trait for $name {
            type Output = Self;
            methods! { $method $other = $op; }
        }
    };
}

macro_rules! bitwise {
    ($name:ty) => {
        operators!([] $name: Not not() = Not; BitAnd bitand(other) = And; BitOr bitor(other) = Or;
            BitXor bitxor(other) = Xor;);
    };
}
bitwise!(TracedBool);

macro_rules! number {
    ([$($generics:tt)*] $name:ty) => {
        operators!([$($generics)*] $name: Add add(other) = Add; Sub sub(other) = Sub;
            Mul mul(other) = Mul; Neg neg() = Neg;);

        impl<$($generics)*> Number for $name {
            type Bool = TracedBool;

            fn whole(value: i64) -> Self {
                if Self::TYPE == Type::U32 && value < 0 {
                    record::fail(format!("{value} is negative, but stands for a `u32`"));
                }
                Self::from_erased(Erased::Int(value))
            }

            fn erase(self) -> Erased {
                Erased::Traced(self.0.0)
            }

            fn from_erased(value: Erased) -> Self {
                match value {
                    Erased::Traced(handle) => unary(Unary::Cast, Self::wrap(Value(handle))),
                    host => from_host(Bits::new(Self::TYPE, host), Origin::Constant),
                }
            }

            methods! {
                less(other) -> TracedBool = Less;
                less_or_equal(other) -> TracedBool = LessOrEqual;
                equal(other) -> TracedBool = Equal;
                smaller(other) = Min;
                larger(other) = Max;
                magnitude() = Abs;
                negated() = Neg;
            }
        }
    };
}
number!([T: HostReal] Traced<T>);
operators!([T: HostReal] Traced<T>: Div div(other) = Div;);

impl<T: HostReal> ops::Rem for Traced<T> {
    type Output = Self;

    fn rem(self, other: Self) -> Self {
        self - (self / other).trunc() * other
    }
}

impl<T: HostReal> Real for Traced<T> {
    type Int = TracedInt<i32>;
    type Uint = TracedInt<u32>;
    type Host = T;

    fn from_host(value: f64, origin: Origin) -> Self {
        from_host(Bits::real(Self::TYPE, value), origin)
    }

    methods! {
        sqrt() = Sqrt; floor() = Floor; ceil() = Ceil; trunc() = Trunc; round_ties_even() = Round;
        exp() = Exp; ln() = Ln; sin() = Sin; cos() = Cos; tanh() = Tanh;
        powf(exponent) = Pow; atan2(x) = Atan2; copysign(sign) = CopySign;
    }
}

impl<T: HostReal> Exponents for Traced<T> {
    methods! { power_of_two() = PowerOfTwo; exponent() = Exponent; mantissa() = Mantissa; }
}

fn checked_division<N: Int<Bool = TracedBool> + TracedScalar>(op: Binary, a: N, b: N) -> N {
    (!b.equal(N::whole(0))).check(Fault::DivisionByZero, &[]);
    binary(op, a, b)
}

macro_rules! integer {
    ($host:ident) => {
        number!([] TracedInt<$host>);
        bitwise!(TracedInt<$host>);

        impl ops::Div for TracedInt<$host> {
            type Output = Self;

            fn div(self, other: Self) -> Self {
                checked_division(Binary::Div, self, other)
            }
        }

        impl ops::Rem for TracedInt<$host> {
            type Output = Self;

            fn rem(self, other: Self) -> Self {
                checked_division(Binary::Rem, self, other)
            }
        }

        impl Int for TracedInt<$host> {
            fn from_host(value: i128, origin: Origin) -> Self {
                if $host::try_from(value).is_err() {
                    let name = stringify!($host);
                    record::fail(format!("the integer {value} does not fit in a kernel's {name}"));
                }
                from_host(Bits((value as u32).into()), origin)
            }

            fn known(self) -> Option<i64> {
                record::known(self.0).map(|bits| (bits.0 as $host).into())
            }

            methods! { shift_left(count) = Shl; shift_right(count) = Shr; }
        }
    };
}
integer!(i32);
integer!(u32);

impl TracedBool {
    /// Fails the launch unless this is true. `detail` is at most one integer, for the message.
    pub fn check(self, fault: Fault, detail: &[Value]) {
        if record::known(self.0) != Some(Bits::from(true)) {
            effect(Op::Check(fault), &[self.0, detail.first().copied().unwrap_or(Value::NONE)]);
        }
    }
}

/// Replaces each traced scalar in `value`, given its type.
pub fn map_scalars<V: summand_math::Value>(
    mut value: V,
    mut replace: impl FnMut(Value, Type) -> Value,
) -> V {
    value.visit(&mut |leaf| {
        if let Leaf::Traced(handle) = leaf {
            let ty = record::with(|recording| recording.kernel[Value(*handle)].ty);
            *handle = replace(Value(*handle), ty).0;
        }
    });
    value
}
