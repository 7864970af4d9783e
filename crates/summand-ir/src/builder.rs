//! Appends instructions, folding constants and identities on the way.

use crate::{Binary, Bits, Column, Inst, Kernel, Op, Type, Unary, Value, evaluate};

/// What an instruction comes to.
pub(crate) enum Folded {
    Existing(Value),
    New(Inst),
}

impl Inst {
    /// A constant.
    #[inline]
    pub fn constant(ty: Type, bits: Bits) -> Self {
        Self::new(Op::Const(bits.0), ty, &[])
    }
}

impl Kernel {
    /// Appends an instruction as it is.
    #[inline(always)]
    pub fn push(&mut self, inst: Inst) -> Value {
        self.insts.push(inst);
        Value(self.insts.len() as u32 - 1)
    }

    /// Gives a set one more component, as scratch.
    pub(crate) fn add_column(&mut self, set: u32, ty: Type) -> Column {
        let components = &mut self.sets[set as usize].components;
        components.push(ty);
        Column { set, component: components.len() as u32 - 1 }
    }

    /// Appends a pure instruction, unless it folds away.
    pub(crate) fn compute(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        match self.fold(Inst::new(op, ty, operands)) {
            Folded::Existing(value) => value,
            Folded::New(inst) => self.push(inst),
        }
    }

    /// Folds an instruction whose operands are in this kernel.
    ///
    /// A constant zero is exact: it annihilates even NaN, and its sign is not kept. That is what
    /// makes diagonal matrices and the derivatives of constants free.
    #[inline(always)]
    pub(crate) fn fold(&self, inst: Inst) -> Folded {
        if !matches!(inst.op, Op::Unary(_) | Op::Binary(_) | Op::Select) {
            return Folded::New(inst);
        }
        let known = [self.constant(inst.args[0]), self.constant(inst.args[1])];
        if known == [None, None] && inst.op != Op::Select {
            return Folded::New(inst);
        }
        self.fold_known(inst, known)
    }

    #[inline(always)]
    fn fold_known(&self, inst: Inst, known: [Option<Bits>; 2]) -> Folded {
        use Binary::{Add, And, Div, Mul, Or, Sub};
        let [a, b, c] = inst.args;
        let number = |n: usize| known[n].map(|bits| bits.to_f64(inst.ty));
        let negated = |value| Folded::New(Inst::new(Op::Unary(Unary::Neg), inst.ty, &[value]));
        let is_bool = inst.ty == Type::Bool;
        Folded::Existing(match (inst.op, number(0), number(1)) {
            (Op::Select, ..) => match known[0] {
                Some(condition) if !condition.is_true() => c,
                None if b != c => return Folded::New(inst),
                _ => b,
            },
            (Op::Unary(_), Some(_), _) | (_, Some(_), Some(_)) => {
                let bits = [known[0], known[1], None].map(Option::unwrap_or_default);
                let result = evaluate(inst.op, inst.ty, self[a].ty, bits);
                return Folded::New(Inst::constant(inst.ty, result));
            }
            (Op::Binary(Add | Sub | Or), _, Some(0.0))
            | (Op::Binary(Mul | Div), _, Some(1.0))
            | (Op::Binary(Mul | And), Some(0.0), _) => a,
            (Op::Binary(Add | Or), Some(0.0), _)
            | (Op::Binary(Mul), Some(1.0), _)
            | (Op::Binary(Mul | And), _, Some(0.0)) => b,
            (Op::Binary(And), _, Some(_)) | (Op::Binary(Or), Some(_), _) if is_bool => a,
            (Op::Binary(And), Some(_), _) | (Op::Binary(Or), _, Some(_)) if is_bool => b,
            (Op::Binary(Sub), Some(0.0), _) | (Op::Binary(Mul), Some(-1.0), _) => {
                return negated(b);
            }
            (Op::Binary(Mul), _, Some(-1.0)) => return negated(a),
            _ => return Folded::New(inst),
        })
    }
}
