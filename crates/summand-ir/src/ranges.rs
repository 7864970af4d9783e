//! Interval analysis that picks the piece of a piecewise basis while it is traced.
//!
//! Intervals are open. A basis is continuous, so its value on a knot does not depend on the piece,
//! and its slope there becomes that of the cell which the particle is in.

use crate::builder::Folded;
use crate::{Binary, Bits, Inst, Kernel, Op, Type, Unary, Value};

type Interval = (f64, f64);

/// The intervals of the values from `first` on.
pub(crate) struct Ranges {
    first: Value,
    /// Each with, for a constant plus or minus the fraction, whether it is plus.
    intervals: Vec<Option<(Interval, Option<bool>)>>,
}

impl Ranges {
    /// Starts from a value that lies between 0 and 1.
    pub(crate) fn of_fraction(fraction: Value) -> Self {
        let mut intervals = Vec::with_capacity(128);
        intervals.push(Some(((0.0, 1.0), Some(true))));
        Self { first: fraction, intervals }
    }

    #[inline]
    fn entry(&self, value: Value) -> Option<(Interval, Option<bool>)> {
        *self.intervals.get(value.index().checked_sub(self.first.index())?)?
    }

    /// Whether the fraction is added or subtracted, if an instruction only shifts it.
    #[inline(always)]
    fn direction(&self, kernel: &Kernel, inst: Inst) -> Option<bool> {
        let [a, b, _] = inst.args;
        match inst.op {
            Op::Unary(Unary::Neg) => Some(!self.entry(a)?.1?),
            Op::Binary(Binary::Add | Binary::Sub) if kernel.constant(b).is_some() => {
                self.entry(a)?.1
            }
            Op::Binary(op @ (Binary::Add | Binary::Sub)) if kernel.constant(a).is_some() => {
                Some(self.entry(b)?.1? == (op == Binary::Add))
            }
            _ => None,
        }
    }

    /// Makes a shift of a shift of the fraction one operation, which also rounds less.
    #[inline(always)]
    pub(crate) fn shorten(&self, kernel: &mut Kernel, inst: Inst) -> Option<Folded> {
        let (is_plus, (low, high)) = (self.direction(kernel, inst)?, self.derive(kernel, inst)?);
        let (op, shift) = if is_plus { (Binary::Add, low) } else { (Binary::Sub, high) };
        let shift = kernel.push(Inst::constant(inst.ty, Bits::real(inst.ty, shift)));
        Some(kernel.fold(Inst::new(Op::Binary(op), inst.ty, &[shift, self.first])))
    }

    #[inline]
    fn of(&self, kernel: &Kernel, value: Value) -> Option<Interval> {
        match kernel.constant(value) {
            Some(bits) => Some(bits.to_f64(kernel[value].ty)).map(|number| (number, number)),
            None => self.entry(value).map(|entry| entry.0),
        }
    }

    /// Decides a comparison, `abs`, `min` or `max` where the intervals allow.
    #[inline(always)]
    pub(crate) fn decide(&self, kernel: &Kernel, inst: Inst) -> Option<Folded> {
        let [a, b, _] = inst.args;
        let below = || {
            let (a, b) = (self.of(kernel, a)?, self.of(kernel, b)?);
            (a.1 <= b.0 || b.1 <= a.0).then_some(a.1 <= b.0)
        };
        Some(match inst.op {
            Op::Binary(Binary::Less | Binary::LessOrEqual) => {
                Folded::New(Inst::constant(Type::Bool, Bits::from(below()?)))
            }
            Op::Binary(Binary::Min) => Folded::Existing(if below()? { a } else { b }),
            Op::Binary(Binary::Max) => Folded::Existing(if below()? { b } else { a }),
            Op::Unary(Unary::Abs) => match self.of(kernel, a)? {
                (0.0.., _) => Folded::Existing(a),
                (_, ..=0.0) => Folded::New(Inst { op: Op::Unary(Unary::Neg), ..inst }),
                _ => return None,
            },
            _ => return None,
        })
    }

    /// Notes the interval of a new value.
    #[inline(always)]
    pub(crate) fn extend(&mut self, kernel: &Kernel, value: Value, inst: Inst) {
        if let Some(interval) = self.derive(kernel, inst) {
            self.intervals.resize(value.index() - self.first.index(), None);
            self.intervals.push(Some((interval, self.direction(kernel, inst))));
        }
    }

    #[inline(always)]
    fn derive(&self, kernel: &Kernel, inst: Inst) -> Option<Interval> {
        let a = self.of(kernel, inst.args[0])?;
        if inst.op == Op::Unary(Unary::Neg) {
            return Some((-a.1, -a.0));
        }
        if inst.op == Op::Unary(Unary::Abs) {
            // Its operand has either sign, or it would have been decided. So it takes the value 0.
            return Some((-f64::MIN_POSITIVE, a.1.max(-a.0)));
        }
        let b = self.of(kernel, inst.args[1])?;
        match inst.op {
            Op::Binary(Binary::Add) => Some((a.0 + b.0, a.1 + b.1)),
            Op::Binary(Binary::Sub) => Some((a.0 - b.1, a.1 - b.0)),
            Op::Binary(Binary::Mul) => {
                let corners = [a.0 * b.0, a.0 * b.1, a.1 * b.0, a.1 * b.1];
                Some((corners.into_iter().reduce(f64::min)?, corners.into_iter().reduce(f64::max)?))
            }
            _ => None,
        }
    }
}
