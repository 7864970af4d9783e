//! The scalar traits on Rust's own types.

use crate::{Bool, Erased, Exponents, Fault, HostReal, Int, Leaf, Number, Origin, Real, Value};

impl Value for bool {
    fn blank() -> Self {
        false
    }

    fn visit(&mut self, visitor: &mut impl FnMut(Leaf<'_>)) {
        visitor(Leaf::Host(u64::from(*self)));
    }
}

impl Bool for bool {
    #[inline]
    fn from_host(value: bool, _: Origin) -> Self {
        value
    }

    #[inline]
    fn known(self) -> Option<bool> {
        Some(self)
    }

    fn select<V: Value>(self, if_true: V, if_false: V) -> V {
        if self { if_true } else { if_false }
    }

    fn branch<V: Value>(self, if_true: impl FnOnce() -> V, if_false: impl FnOnce() -> V) -> V {
        if self { if_true() } else { if_false() }
    }

    fn repeat<V: Value>(
        mut state: V,
        mut test: impl FnMut(V) -> Self,
        mut step: impl FnMut(V) -> V,
    ) -> V {
        while test(state) {
            state = step(state);
        }
        state
    }

    #[inline]
    #[track_caller]
    fn require(self, fault: Fault) {
        match fault {
            Fault::Index => assert!(self, "index out of range"),
            Fault::DivisionByZero => assert!(self, "integer division by zero"),
        }
    }

    fn call<A: Value, R: Value>(_: &'static str, arguments: A, body: impl FnOnce(A) -> R) -> R {
        body(arguments)
    }
}

macro_rules! forward {
    ($($name:ident($($other:ident)?) => $to:path;)*) => {
        $(#[inline] fn $name(self $(, $other: Self)?) -> Self { $to(self $(, $other)?) })*
    };
}

macro_rules! host_number {
    ($type:ident, $kind:ident, $bits:expr, { $($rest:tt)* }) => {
        impl Value for $type {
            fn blank() -> Self {
                Self::default()
            }

            fn visit(&mut self, visitor: &mut impl FnMut(Leaf<'_>)) {
                visitor(Leaf::Host($bits(*self).into()));
            }
        }

        impl Number for $type {
            type Bool = bool;

            #[inline]
            fn whole(value: i64) -> Self {
                let keeps_sign = value >= 0 || (-1i64 as Self) < Self::default();
                assert!(keeps_sign, "{value} is negative, but stands for a `u32`");
                value as Self
            }

            #[inline]
            fn erase(self) -> Erased {
                Erased::$kind(self.into())
            }

            #[inline]
            fn from_erased(value: Erased) -> Self {
                match value {
                    Erased::Real(value) => value as Self,
                    Erased::Int(value) => value as Self,
                    Erased::Traced(_) => panic!("a kernel's value cannot be read on the host"),
                }
            }

            #[inline]
            fn less(self, other: Self) -> bool {
                self < other
            }

            #[inline]
            fn less_or_equal(self, other: Self) -> bool {
                self <= other
            }

            #[inline]
            fn equal(self, other: Self) -> bool {
                self == other
            }

            #[inline]
            fn smaller(self, other: Self) -> Self {
                if other < self { other } else { self }
            }

            #[inline]
            fn larger(self, other: Self) -> Self {
                if other > self { other } else { self }
            }

            forward! { $($rest)* }
        }
    };
}

macro_rules! host_int {
    ($type:ident, $bits:expr, $magnitude:path) => {
        host_number!($type, Int, $bits, {
            magnitude() => $magnitude;
            negated() => $type::wrapping_neg;
            plus(other) => $type::wrapping_add;
            minus(other) => $type::wrapping_sub;
            times(other) => $type::wrapping_mul;
        });

        impl Int for $type {
            #[inline]
            fn from_host(value: i128, _: Origin) -> Self {
                value.try_into().expect("the integer does not fit in 32 bits")
            }

            #[inline]
            fn known(self) -> Option<i64> {
                Some(self.into())
            }

            #[inline]
            fn shift_left(self, count: Self) -> Self {
                self.wrapping_shl($bits(count))
            }

            #[inline]
            fn shift_right(self, count: Self) -> Self {
                self.wrapping_shr($bits(count))
            }
        }
    };
}
host_int!(i32, i32::cast_unsigned, i32::wrapping_abs);
host_int!(u32, std::convert::identity::<u32>, std::convert::identity);

macro_rules! host_real {
    ($type:ident, $bits:ident) => {
        host_number!($type, Real, $type::to_bits, {
            magnitude() => $type::abs;
            negated() => std::ops::Neg::neg;
        });

        impl Real for $type {
            type Int = i32;
            type Uint = u32;
            type Host = Self;

            #[inline]
            fn from_host(value: f64, _: Origin) -> Self {
                value as Self
            }

            forward! {
                sqrt() => $type::sqrt;
                floor() => $type::floor;
                ceil() => $type::ceil;
                trunc() => $type::trunc;
                round_ties_even() => $type::round_ties_even;
                exp() => $type::exp;
                ln() => $type::ln;
                sin() => $type::sin;
                cos() => $type::cos;
                tanh() => $type::tanh;
                powf(exponent) => $type::powf;
                atan2(x) => $type::atan2;
                copysign(sign) => $type::copysign;
            }
        }

        impl Exponents for $type {
            fn power_of_two(self) -> Self {
                let biased = (self as i32).wrapping_add($type::MAX_EXP - 1) as $bits;
                Self::from_bits(biased << ($type::MANTISSA_DIGITS - 1))
            }

            fn exponent(self) -> Self {
                let biased = self.to_bits() >> ($type::MANTISSA_DIGITS - 1);
                (biased as i32 - ($type::MAX_EXP - 1)) as Self
            }

            fn mantissa(self) -> Self {
                let fraction = self.to_bits() & ((1 << ($type::MANTISSA_DIGITS - 1)) - 1);
                Self::from_bits(fraction | Self::to_bits(1.0))
            }
        }

        impl HostReal for $type {
            const BITS: u32 = $bits::BITS;
            const EPSILON: f64 = $type::EPSILON as f64;
            const MIN_POSITIVE: f64 = $type::MIN_POSITIVE as f64;
        }
    };
}
host_real!(f32, u32);
host_real!(f64, u64);
