//! Emits the pure operations on vectors.
//!
//! A truth value is a 32-bit lane of all ones or all zeros. In a phase with `f64` values a round
//! has two lanes, and 32-bit values use the low half of their registers.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32, F32X4, F64, F64X2, I8X16, I32, I32X4, I64, I64X2};
use cranelift_codegen::ir::{self, ConstantData, Endianness, InstBuilder, MemFlagsData, Value};
use summand_ir::{Binary, Bits, Op, Reduce, Type, Unary};

use super::steps::Emitter;
use crate::batch::{Lanes, VECTOR};
use crate::plan::{Node, Work};

pub(super) fn scalar_type(ty: Type) -> ir::Type {
    match ty {
        Type::F32 => F32,
        Type::F64 => F64,
        _ => I32,
    }
}

pub(super) fn vector_type(ty: Type) -> ir::Type {
    match ty {
        Type::F32 => F32X4,
        Type::F64 => F64X2,
        _ => I32X4,
    }
}

/// The bits of a real's fraction, and the bias of its exponent.
fn format(ty: Type) -> (i64, f64) {
    if ty == Type::F32 { (23, 127.0) } else { (52, 1023.0) }
}

impl Emitter<'_> {
    fn type_of(&self, value: Value) -> ir::Type {
        self.builder.func.dfg.value_type(value)
    }

    pub(super) fn reinterpret(&mut self, value: Value, ty: ir::Type) -> Value {
        if self.type_of(value) == ty {
            return value;
        }
        self.builder.ins().bitcast(
            ty,
            MemFlagsData::new().with_endianness(Endianness::Little),
            value,
        )
    }

    /// Picks four of the eight 32-bit words of two vectors.
    pub(super) fn shuffle(&mut self, a: Value, b: Value, words: [u8; 4]) -> Value {
        let bytes: Vec<u8> = words.iter().flat_map(|word| 4 * word..4 * word + 4).collect();
        let pattern = self.builder.func.dfg.immediates.push(ConstantData::from(bytes));
        let (ty, a, b) = (self.type_of(a), self.reinterpret(a, I8X16), self.reinterpret(b, I8X16));
        let shuffled = self.builder.ins().shuffle(a, b, pattern);
        self.reinterpret(shuffled, ty)
    }

    pub(super) fn constant(&mut self, ty: Type, bits: Bits) -> Value {
        let mut bytes = vec![0; VECTOR];
        Lanes { offset: 0, ty }.fill(&mut bytes, VECTOR / ty.size(), bits);
        let constant = self.builder.func.dfg.constants.insert(ConstantData::from(bytes));
        self.builder.ins().vconst(vector_type(ty), constant)
    }

    fn real(&mut self, ty: Type, value: f64) -> Value {
        self.constant(ty, Bits::real(ty, value))
    }

    /// `mask` has the lanes of `a` and `b`.
    fn blend(&mut self, mask: Value, a: Value, b: Value) -> Value {
        let ty = self.type_of(a);
        if !self.target.isa.has_blendv_lowering(ty.as_int()) {
            let mask = self.reinterpret(mask, ty);
            return self.builder.ins().bitselect(mask, a, b);
        }
        let [mask, a, b] = [mask, a, b].map(|value| self.reinterpret(value, ty.as_int()));
        let blended = self.builder.ins().blendv(mask, a, b);
        self.reinterpret(blended, ty)
    }

    pub(super) fn arithmetic(&mut self, node: &Node, args: &[Value]) -> Value {
        let operand = |n: usize| &self.plan.nodes[node.args[n]];
        match node.work {
            Work::Pure(Op::Const(bits)) => self.constant(node.ty, Bits(bits)),
            Work::Pure(Op::Unary(Unary::Cast)) => self.cast(operand(0).ty, node.ty, args[0]),
            Work::Pure(Op::Unary(op)) => self.unary(op, node.ty, args[0]),
            Work::Pure(Op::Binary(op)) => match (op, operand(1).work) {
                (Binary::Shl | Binary::Shr, Work::Pure(Op::Const(count))) => {
                    let count = self.builder.ins().iconst(I32, (count % 32) as i64);
                    self.shift(op, node.ty, args[0], count)
                }
                _ => self.binary(op, operand(0).ty, args[0], args[1]),
            },
            Work::Pure(Op::Select) => {
                let mask = if node.ty == Type::F64 {
                    self.shuffle(args[0], args[0], [0, 0, 1, 1])
                } else {
                    args[0]
                };
                self.blend(mask, args[1], args[2])
            }
            Work::Fma { negate_product, negate_addend } => {
                let a = if negate_product { self.builder.ins().fneg(args[0]) } else { args[0] };
                let c = if negate_addend { self.builder.ins().fneg(args[2]) } else { args[2] };
                self.builder.ins().fma(a, args[1], c)
            }
            Work::Combine(reduce) => self.combine(reduce, node.ty, args[0], args[1]),
            work => unreachable!("{work:?} is not arithmetic"),
        }
    }

    pub(super) fn combine(&mut self, reduce: Reduce, ty: Type, total: Value, term: Value) -> Value {
        let op = match (reduce, ty) {
            (Reduce::Sum | Reduce::Max, Type::Bool) => Binary::Or,
            (Reduce::Min, Type::Bool) => Binary::And,
            (Reduce::Sum, _) => Binary::Add,
            (Reduce::Min, _) => Binary::Min,
            (Reduce::Max, _) => Binary::Max,
        };
        let combined = self.binary(op, ty, total, term);
        if reduce == Reduce::Sum || !ty.is_real() {
            return combined;
        }
        let is_nan = self.builder.ins().fcmp(FloatCC::Unordered, term, term);
        self.blend(is_nan, term, combined)
    }

    fn unary(&mut self, op: Unary, ty: Type, a: Value) -> Value {
        let (fraction, bias) = format(ty);
        let (whole, integers) = (2f64.powi(fraction as i32), vector_type(ty).as_int());
        match op {
            Unary::Not => self.builder.ins().bnot(a),
            Unary::Neg if ty.is_int() => self.builder.ins().ineg(a),
            Unary::Abs if ty == Type::I32 => self.builder.ins().iabs(a),
            Unary::Abs if ty == Type::U32 => a,
            Unary::Neg => {
                let sign = self.real(ty, -0.0);
                self.builder.ins().bxor(a, sign)
            }
            Unary::Abs => {
                let magnitude = self.constant(ty, Bits(Bits::real(ty, -0.0).0 - 1));
                self.builder.ins().band(a, magnitude)
            }
            Unary::Sqrt => self.builder.ins().sqrt(a),
            Unary::Floor => self.builder.ins().floor(a),
            Unary::Ceil => self.builder.ins().ceil(a),
            Unary::Trunc => self.builder.ins().trunc(a),
            Unary::Round => self.builder.ins().nearest(a),
            // Above `whole`, a real's low bits are an integer.
            Unary::PowerOfTwo => {
                let offset = self.real(ty, whole + bias);
                let biased = self.builder.ins().fadd(a, offset);
                let biased = self.reinterpret(biased, integers);
                let bits = self.builder.ins().ishl_imm_u(biased, fraction);
                self.reinterpret(bits, vector_type(ty))
            }
            Unary::Exponent => {
                let bits = self.reinterpret(a, integers);
                let biased = self.builder.ins().ushr_imm_u(bits, fraction);
                let (biased, base) =
                    (self.reinterpret(biased, vector_type(ty)), self.real(ty, whole));
                let (raised, offset) =
                    (self.builder.ins().bor(biased, base), self.real(ty, whole + bias));
                self.builder.ins().fsub(raised, offset)
            }
            Unary::Mantissa => {
                let mask = self.constant(ty, Bits((1 << fraction) - 1));
                let (bits, one) = (self.builder.ins().band(a, mask), self.real(ty, 1.0));
                self.builder.ins().bor(bits, one)
            }
            _ => unreachable!("{op:?} was expanded"),
        }
    }

    fn binary(&mut self, op: Binary, ty: Type, a: Value, b: Value) -> Value {
        if ty.is_real() {
            self.real_binary(op, ty, a, b)
        } else {
            self.integer_binary(op, ty, a, b)
        }
    }

    fn real_binary(&mut self, op: Binary, ty: Type, a: Value, b: Value) -> Value {
        let ins = self.builder.ins();
        let comparison = match op {
            Binary::Add => return ins.fadd(a, b),
            Binary::Sub => return ins.fsub(a, b),
            Binary::Mul => return ins.fmul(a, b),
            Binary::Div => return ins.fdiv(a, b),
            // This form is one instruction on x86, where `fmin` is seven.
            Binary::Min | Binary::Max => {
                let takes_second = if op == Binary::Min {
                    ins.fcmp(FloatCC::LessThan, b, a)
                } else {
                    ins.fcmp(FloatCC::LessThan, a, b)
                };
                let mask = self.reinterpret(takes_second, vector_type(ty));
                return self.builder.ins().bitselect(mask, b, a);
            }
            Binary::CopySign => {
                let (magnitude, sign_bit) = (self.unary(Unary::Abs, ty, a), self.real(ty, -0.0));
                let sign = self.builder.ins().band(b, sign_bit);
                return self.builder.ins().bor(magnitude, sign);
            }
            Binary::Less => ins.fcmp(FloatCC::LessThan, a, b),
            Binary::LessOrEqual => ins.fcmp(FloatCC::LessThanOrEqual, a, b),
            Binary::Equal => ins.fcmp(FloatCC::Equal, a, b),
            _ => unreachable!("{op:?} was expanded"),
        };
        let mask = self.reinterpret(comparison, I32X4);
        if ty == Type::F64 { self.shuffle(mask, mask, [0, 2, 0, 2]) } else { mask }
    }

    fn integer_binary(&mut self, op: Binary, ty: Type, a: Value, b: Value) -> Value {
        let ins = self.builder.ins();
        match (op, ty == Type::I32) {
            (Binary::Add, _) => ins.iadd(a, b),
            (Binary::Sub, _) => ins.isub(a, b),
            (Binary::Mul, _) => ins.imul(a, b),
            (Binary::And, _) => ins.band(a, b),
            (Binary::Or, _) => ins.bor(a, b),
            (Binary::Xor, _) => ins.bxor(a, b),
            (Binary::Min, true) => ins.smin(a, b),
            (Binary::Min, false) => ins.umin(a, b),
            (Binary::Max, true) => ins.smax(a, b),
            (Binary::Max, false) => ins.umax(a, b),
            (Binary::Equal, _) => ins.icmp(IntCC::Equal, a, b),
            (Binary::Less, true) => ins.icmp(IntCC::SignedLessThan, a, b),
            (Binary::Less, false) => ins.icmp(IntCC::UnsignedLessThan, a, b),
            (Binary::LessOrEqual, true) => ins.icmp(IntCC::SignedLessThanOrEqual, a, b),
            (Binary::LessOrEqual, false) => ins.icmp(IntCC::UnsignedLessThanOrEqual, a, b),
            _ => (0..self.plan.lanes as u8).fold(a, |result, lane| {
                let [a, b] = [a, b].map(|vector| self.builder.ins().extractlane(vector, lane));
                let is_shift = matches!(op, Binary::Shl | Binary::Shr);
                let scalar =
                    if is_shift { self.shift(op, ty, a, b) } else { self.divide(op, ty, a, b) };
                self.builder.ins().insertlane(result, scalar, lane)
            }),
        }
    }

    fn shift(&mut self, op: Binary, ty: Type, a: Value, count: Value) -> Value {
        match (op, ty) {
            (Binary::Shl, _) => self.builder.ins().ishl(a, count),
            (_, Type::I32) => self.builder.ins().sshr(a, count),
            _ => self.builder.ins().ushr(a, count),
        }
    }

    /// Divides in 64 bits and never by zero, so that nothing traps.
    fn divide(&mut self, op: Binary, ty: Type, a: Value, b: Value) -> Value {
        let widen = |value| {
            if ty == Type::I32 {
                self.builder.ins().sextend(I64, value)
            } else {
                self.builder.ins().uextend(I64, value)
            }
        };
        let [a, b] = [a, b].map(widen);
        let one = self.builder.ins().iconst(I64, 1);
        let divisor = self.builder.ins().select(b, b, one);
        let result = if op == Binary::Div {
            self.builder.ins().sdiv(a, divisor)
        } else {
            self.builder.ins().srem(a, divisor)
        };
        let result = self.builder.ins().select(b, result, b);
        self.builder.ins().ireduce(I32, result)
    }

    fn cast(&mut self, from: Type, to: Type, a: Value) -> Value {
        let (zero, ins) = (
            self.builder.func.dfg.constants.insert(ConstantData::from(vec![0; VECTOR])),
            self.builder.ins(),
        );
        match (from, to) {
            (Type::Bool, _) => {
                let number = ins.ineg(a);
                self.cast(Type::I32, to, number)
            }
            (Type::F32, Type::F64) => ins.fvpromote_low(a),
            (Type::F64, Type::F32) => ins.fvdemote(a),
            (Type::F32, Type::I32) => ins.fcvt_to_sint_sat(I32X4, a),
            (Type::F32, Type::U32) => ins.fcvt_to_uint_sat(I32X4, a),
            (Type::I32, Type::F32) => ins.fcvt_from_sint(F32X4, a),
            (Type::U32, Type::F32) => ins.fcvt_from_uint(F32X4, a),
            (Type::I32, Type::F64) => {
                let wide = ins.swiden_low(a);
                self.builder.ins().fcvt_from_sint(F64X2, wide)
            }
            (Type::U32, Type::F64) => {
                let wide = ins.uwiden_low(a);
                self.builder.ins().fcvt_from_uint(F64X2, wide)
            }
            (Type::F64, Type::I32) => {
                let (wide, zero) =
                    (ins.fcvt_to_sint_sat(I64X2, a), self.builder.ins().vconst(I64X2, zero));
                self.builder.ins().snarrow(wide, zero)
            }
            (Type::F64, Type::U32) => {
                let (wide, zero) =
                    (ins.fcvt_to_uint_sat(I64X2, a), self.builder.ins().vconst(I64X2, zero));
                self.builder.ins().uunarrow(wide, zero)
            }
            _ => a,
        }
    }
}
