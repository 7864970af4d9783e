//! Scalars in plain Rust, each with a bound on how far a correct device may be from it.
//!
//! The bound is a running error analysis. Every operation passes on its operands' errors, and adds
//! one `EPSILON`: half for this rounding, half for the device's. That is an `EPSILON` of the result's
//! *size*, which is its value with every sign made positive, so the bound also holds where a device
//! fuses a multiplication, reorders a sum or multiplies out a product.

use crate::program::{Binary, Reduce, Type, Unary};

/// The devices' elementary functions promise 2 ulp, and the host's are within 2.
const ELEMENTARY_ULPS: f64 = 4.0;

/// Generators keep divisors and the arguments of roots, logarithms and powers at least this large.
pub const GUARD: f64 = 0.5;

#[derive(Clone, Copy, Debug)]
pub struct Number {
    pub ty: Type,
    pub value: f64,
    pub size: f64,
    pub error: f64,
}

pub fn epsilon(ty: Type) -> f64 {
    if ty == Type::F32 { f32::EPSILON.into() } else { f64::EPSILON }
}

fn least_normal(ty: Type) -> f64 {
    if ty == Type::F32 { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE }
}

/// The effect of an error, which is none if there is no error, however steep the slope.
fn through(slope: f64, error: f64) -> f64 {
    if error == 0.0 { 0.0 } else { slope.abs() * error }
}

impl Number {
    /// `value as ty`, without error.
    pub fn new(ty: Type, value: f64) -> Self {
        let value = match ty {
            Type::F32 => (value as f32).into(),
            Type::I32 => (value as i32).into(),
            Type::U32 => (value as u32).into(),
            _ => value,
        };
        Self { ty, value, size: value.abs(), error: 0.0 }
    }

    fn truth(holds: bool) -> Self {
        Self::new(Type::Bool, holds.into())
    }

    fn wrapped(ty: Type, value: i64) -> Self {
        Self::new(ty, if ty == Type::I32 { (value as i32).into() } else { (value as u32).into() })
    }

    pub fn is_true(self) -> bool {
        self.value != 0.0
    }

    /// The number once it is in memory, where nothing can multiply it out any more.
    pub fn settled(self) -> Self {
        Self { size: self.value.abs(), ..self }
    }

    fn rounded(ty: Type, value: f64, size: f64, inherited: f64) -> Self {
        // A device may flush what is below the least normal number.
        let error = inherited + epsilon(ty) * size + least_normal(ty);
        // An unbounded error stays so, even times zero.
        Self {
            size,
            error: if error.is_nan() { f64::INFINITY } else { error },
            ..Self::new(ty, value)
        }
    }

    fn elementary(ty: Type, value: f64, inherited: f64) -> Self {
        let own = ELEMENTARY_ULPS * epsilon(ty) * value.abs();
        Self::rounded(ty, value, value.abs(), inherited + own)
    }

    pub fn cast(self, ty: Type) -> Self {
        match (self.ty.is_real(), ty.is_real()) {
            (true, true) => Self::rounded(ty, self.value, self.size, self.error),
            (false, false) => Self::wrapped(ty, self.value as i64),
            _ => Self::new(ty, self.value),
        }
    }

    pub fn unary(self, op: Unary) -> Self {
        let Self { ty, value: x, error, .. } = self;
        let exponent = || f64::from((x.to_bits() >> 52) as i32 - 1023);
        match op {
            Unary::Not if ty == Type::Bool => Self::truth(!self.is_true()),
            Unary::Not => Self::wrapped(ty, !(x as i64)),
            Unary::Neg if ty.is_int() => Self::wrapped(ty, -(x as i64)),
            Unary::Abs if ty.is_int() => Self::wrapped(ty, (x as i64).abs()),
            Unary::Neg => Self { value: -x, ..self },
            Unary::Abs => Self { value: x.abs(), ..self.settled() },
            Unary::Sqrt => Self::rounded(ty, x.sqrt(), x.sqrt(), error),
            Unary::Floor => Self::new(ty, x.floor()),
            Unary::Ceil => Self::new(ty, x.ceil()),
            Unary::Trunc => Self::new(ty, x.trunc()),
            Unary::Round => Self::new(ty, x.round_ties_even()),
            Unary::Exp => Self::elementary(ty, x.exp(), through(x.exp(), error.exp_m1())),
            Unary::Ln => Self::elementary(ty, x.ln(), error / (x - error).max(GUARD)),
            Unary::Sin => Self::elementary(ty, x.sin(), error),
            Unary::Cos => Self::elementary(ty, x.cos(), error),
            Unary::Tanh => Self::elementary(ty, x.tanh(), error),
            Unary::PowerOfTwo => Self::new(ty, 2f64.powi(x as i32)),
            Unary::Exponent => Self::new(ty, exponent()),
            Unary::Mantissa => Self::new(ty, x / 2f64.powi(exponent() as i32)),
            Unary::Cast => unreachable!("a cast names its type"),
        }
    }

    pub fn binary(self, op: Binary, other: Self) -> Self {
        let (a, b) = (self.value, other.value);
        let either = |chosen: Self| Self { error: self.error.max(other.error), ..chosen.settled() };
        match op {
            Binary::Less => Self::truth(a < b),
            Binary::LessOrEqual => Self::truth(a <= b),
            Binary::Equal => Self::truth(a == b),
            Binary::Min => either(if b < a { other } else { self }),
            Binary::Max => either(if b > a { other } else { self }),
            _ if self.ty.is_real() => self.real_binary(op, other),
            _ => Self::wrapped(self.ty, integer_binary(op, a as i64, b as i64)),
        }
    }

    fn real_binary(self, op: Binary, other: Self) -> Self {
        let (ty, a, b, both) = (self.ty, self.value, other.value, self.error + other.error);
        match op {
            Binary::Add => Self::rounded(ty, a + b, self.size + other.size, both),
            Binary::Sub => Self::rounded(ty, a - b, self.size + other.size, both),
            Binary::Mul => {
                let error = through(a, other.error) + through(b.abs() + other.error, self.error);
                let size = (self.size + self.error) * (other.size + other.error);
                Self::rounded(ty, a * b, size, error)
            }
            Binary::Div => {
                let error = self.error + through(a / b, other.error);
                let least = (b.abs() - other.error).max(GUARD);
                Self::rounded(ty, a / b, self.size / b.abs(), error / least)
            }
            Binary::Pow => {
                let of_logarithm = through(b.abs() + other.error, self.error / GUARD);
                let of_product = of_logarithm + through(a.ln(), other.error);
                // The devices' `pow` promises a further ulp for each unit of the exponent.
                let relative = of_product.exp_m1() + b.abs().min(100.0) * epsilon(ty);
                Self::elementary(ty, a.powf(b), through(a.powf(b), relative))
            }
            Binary::Atan2 => Self::elementary(ty, a.atan2(b), both / GUARD),
            Binary::CopySign => Self { value: a.copysign(b), ..self.settled() },
            _ => unreachable!("reals have no {op:?}"),
        }
    }

    /// The reduction of no terms.
    pub fn nothing(reduce: Reduce, ty: Type) -> Self {
        match reduce {
            Reduce::Sum => Self::new(ty, 0.0),
            Reduce::Min => Self::new(ty, f64::INFINITY),
            Reduce::Max => Self::new(ty, f64::NEG_INFINITY),
        }
    }

    pub fn reduced(self, reduce: Reduce, term: Self) -> Self {
        match reduce {
            Reduce::Sum if self.ty == Type::Bool => self.binary(Binary::Or, term),
            Reduce::Sum => self.binary(Binary::Add, term),
            _ if term.value.is_nan() => term,
            Reduce::Min => self.binary(Binary::Min, term),
            Reduce::Max => self.binary(Binary::Max, term),
        }
    }
}

fn integer_binary(op: Binary, a: i64, b: i64) -> i64 {
    match op {
        Binary::Add => a + b,
        Binary::Sub => a - b,
        Binary::Mul => a.wrapping_mul(b),
        Binary::Div => a / b,
        Binary::Rem => a % b,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Shl => a << (b & 31),
        Binary::Shr => a >> (b & 31),
        _ => unreachable!("integers have no {op:?}"),
    }
}
