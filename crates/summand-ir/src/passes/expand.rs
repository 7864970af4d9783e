//! Replaces the elementary functions by arithmetic, for a back end that lacks them.

use summand_math::{HostReal, elementary};

use super::{Rewrite, simplify};
use crate::record::{argument, record};
use crate::{Binary, Bits, Kernel, Op, Traced, TracedScalar, Type, Unary, Value};

/// Inlines `exp`, `ln`, `sin`, `cos`, `tanh`, `pow` and `atan2`.
pub fn expand_elementary(kernel: &Kernel) -> Kernel {
    let (mut rewrite, uniform) = (Rewrite::new(kernel), kernel.uniform_values());
    let mut expanded = false;
    for (value, inst) in kernel.walk(0..kernel.insts.len()) {
        let body = match inst.ty {
            // The host computes these once a launch.
            _ if uniform[value.index()] => None,
            Type::F32 => body::<f32>(inst.op),
            Type::F64 => body::<f64>(inst.op),
            _ => None,
        };
        let Some((body, result)) = body else {
            rewrite.copy(value);
            continue;
        };
        let (operands, mut map) = (rewrite.translated(value).args, Vec::new());
        for inst in &body.insts {
            map.push(match inst.op {
                Op::Param(n) => operands[n as usize],
                _ => rewrite.new.push(inst.map(|operand| map[operand.index()])),
            });
        }
        rewrite.map[value.index()] = map[result.index()];
        expanded = true;
    }
    if expanded { simplify(&rewrite.new) } else { rewrite.new }
}

/// The instructions of a function, with its operands as parameters, and their result.
fn body<T: HostReal>(op: Op) -> Option<(Kernel, Value)> {
    let function: fn(Traced<T>, Traced<T>) -> Traced<T> = match op {
        Op::Unary(Unary::Exp) => |x, _| elementary::exp(x),
        Op::Unary(Unary::Ln) => |x, _| elementary::ln(x),
        Op::Unary(Unary::Sin) => |x, _| elementary::sin(x),
        Op::Unary(Unary::Cos) => |x, _| elementary::cos(x),
        Op::Unary(Unary::Tanh) => |x, _| elementary::tanh(x),
        Op::Binary(Binary::Pow) => elementary::powf,
        Op::Binary(Binary::Atan2) => elementary::atan2,
        _ => return None,
    };
    let operand = || Traced::wrap(argument(Traced::<T>::TYPE, Bits(0)));
    let (recording, result) = record(|| function(operand(), operand()));
    Some((recording.kernel, result.value()))
}
