//! What the pure operations mean, on one value at a time.

use summand_math::{Erased, HostReal, Int, Number};

use crate::{Binary, Op, Reduce, Type, Unary};

/// A scalar of any [`Type`], zero-extended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Bits(pub u64);

impl From<bool> for Bits {
    #[inline]
    fn from(value: bool) -> Self {
        Self(value.into())
    }
}

impl Bits {
    /// Converts to the type `ty` as `as` does.
    #[inline]
    pub fn new(ty: Type, value: Erased) -> Self {
        match ty {
            Type::F32 => Self(f32::from_erased(value).to_bits().into()),
            Type::F64 => Self(f64::from_erased(value).to_bits()),
            Type::I32 => Self(i32::from_erased(value).cast_unsigned().into()),
            Type::U32 | Type::Bool | Type::Void => Self(u32::from_erased(value).into()),
        }
    }

    /// The nearest value of type `ty`.
    #[inline]
    pub fn real(ty: Type, value: f64) -> Self {
        Self::new(ty, Erased::Real(value))
    }

    /// The number that these bits are in the type `ty`.
    #[inline]
    pub fn erase(self, ty: Type) -> Erased {
        match ty {
            Type::F32 => Erased::Real(f32::from_bits(self.0 as u32).into()),
            Type::F64 => Erased::Real(f64::from_bits(self.0)),
            Type::I32 => Erased::Int((self.0 as i32).into()),
            Type::U32 | Type::Bool | Type::Void => Erased::Int(self.0 as i64),
        }
    }

    /// The value as an `f64`, which holds every type exactly.
    #[inline]
    pub fn to_f64(self, ty: Type) -> f64 {
        f64::from_erased(self.erase(ty))
    }

    /// The value of a `bool`.
    #[inline]
    pub fn is_true(self) -> bool {
        self.0 != 0
    }
}

impl Reduce {
    /// The reduction of no terms.
    pub fn identity(self, ty: Type) -> Bits {
        match self {
            Self::Sum => Bits(0),
            Self::Min => Bits::real(ty, f64::INFINITY),
            Self::Max => Bits::real(ty, f64::NEG_INFINITY),
        }
    }

    /// Takes in one more term.
    #[inline]
    pub fn combine(self, ty: Type, total: Bits, term: Bits) -> Bits {
        let operation = match self {
            Self::Sum if ty == Type::Bool => Binary::Or,
            Self::Sum => Binary::Add,
            _ if term.to_f64(ty).is_nan() => return term,
            Self::Min => Binary::Min,
            Self::Max => Binary::Max,
        };
        evaluate(Op::Binary(operation), ty, ty, [total, term, Bits(0)])
    }
}

/// The result of a unary, binary or select operation whose first operand has the type `operand`.
pub fn evaluate(op: Op, result: Type, operand: Type, [a, b, c]: [Bits; 3]) -> Bits {
    fn typed<N: Number>(ty: Type, [a, b]: [Bits; 2], apply: impl Fn(N, N) -> Erased) -> Erased {
        apply(N::from_erased(a.erase(ty)), N::from_erased(b.erase(ty)))
    }
    let value = match (op, operand) {
        (Op::Select, _) => return if a.is_true() { b } else { c },
        (Op::Unary(Unary::Not), Type::Bool) => return Bits::from(!a.is_true()),
        (Op::Unary(Unary::Cast), _) => a.erase(operand),
        (_, Type::F32) => typed(operand, [a, b], |a: f32, b| real(op, a, b)),
        (_, Type::F64) => typed(operand, [a, b], |a: f64, b| real(op, a, b)),
        (_, Type::I32) => typed(operand, [a, b], |a: i32, b| integer(op, a, b)),
        _ => typed(operand, [a, b], |a: u32, b| integer(op, a, b)),
    };
    Bits::new(result, value)
}

fn real<S: HostReal>(op: Op, a: S, b: S) -> Erased {
    match op {
        Op::Unary(Unary::Sqrt) => a.sqrt(),
        Op::Unary(Unary::Floor) => a.floor(),
        Op::Unary(Unary::Ceil) => a.ceil(),
        Op::Unary(Unary::Trunc) => a.trunc(),
        Op::Unary(Unary::Round) => a.round_ties_even(),
        Op::Unary(Unary::Exp) => a.exp(),
        Op::Unary(Unary::Ln) => a.ln(),
        Op::Unary(Unary::Sin) => a.sin(),
        Op::Unary(Unary::Cos) => a.cos(),
        Op::Unary(Unary::Tanh) => a.tanh(),
        Op::Unary(Unary::PowerOfTwo) => a.power_of_two(),
        Op::Unary(Unary::Exponent) => a.exponent(),
        Op::Unary(Unary::Mantissa) => a.mantissa(),
        Op::Binary(Binary::Div) => a / b,
        Op::Binary(Binary::Pow) => a.powf(b),
        Op::Binary(Binary::Atan2) => a.atan2(b),
        Op::Binary(Binary::CopySign) => a.copysign(b),
        _ => return number(op, a, b),
    }
    .erase()
}

fn integer<N: Int<Bool = bool> + Into<i64>>(op: Op, a: N, b: N) -> Erased {
    match op {
        Op::Unary(Unary::Not) => !a,
        Op::Binary(Binary::Div) => N::whole(a.into().checked_div(b.into()).unwrap_or(0)),
        Op::Binary(Binary::Rem) => N::whole(a.into().checked_rem(b.into()).unwrap_or(0)),
        Op::Binary(Binary::And) => a & b,
        Op::Binary(Binary::Or) => a | b,
        Op::Binary(Binary::Xor) => a ^ b,
        Op::Binary(Binary::Shl) => a.shift_left(b),
        Op::Binary(Binary::Shr) => a.shift_right(b),
        _ => return number(op, a, b),
    }
    .erase()
}

fn number<N: Number<Bool = bool>>(op: Op, a: N, b: N) -> Erased {
    match op {
        Op::Unary(Unary::Neg) => a.negated().erase(),
        Op::Unary(Unary::Abs) => a.magnitude().erase(),
        Op::Binary(Binary::Add) => a.plus(b).erase(),
        Op::Binary(Binary::Sub) => a.minus(b).erase(),
        Op::Binary(Binary::Mul) => a.times(b).erase(),
        Op::Binary(Binary::Min) => a.smaller(b).erase(),
        Op::Binary(Binary::Max) => a.larger(b).erase(),
        Op::Binary(Binary::Less) => Erased::Int(a.less(b).into()),
        Op::Binary(Binary::LessOrEqual) => Erased::Int(a.less_or_equal(b).into()),
        Op::Binary(Binary::Equal) => Erased::Int(a.equal(b).into()),
        _ => unreachable!("the verifier refuses {op:?} on this type"),
    }
}
