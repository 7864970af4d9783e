//! Moves out of each sum whatever is the same for all nodes of the stencil, whole branches and
//! loops included.

use super::Rewrite;
use crate::{Kernel, Op, Value};

pub(super) fn hoist_from_sums(kernel: &Kernel) -> Kernel {
    let (closers, mut rewrite) = (kernel.closers(), Rewrite::new(kernel));
    let mut of_pair = vec![false; kernel.insts.len()];
    let mut at = 0;
    while at < kernel.insts.len() {
        let sum = Value(at as u32);
        at += 1;
        if kernel[sum].op != Op::Sum {
            rewrite.copy(sum);
            continue;
        }
        let mut staying = Vec::new();
        while at < closers[sum.index()] {
            let unit = at..kernel.after(&closers, at);
            at = unit.end;
            let stays = kernel.insts[unit.clone()].iter().any(|inst| match inst.op {
                Op::Step(_) | Op::Tap(..) | Op::Index(_) | Op::Term(_) | Op::Deposit(_) => true,
                Op::Load(column) => kernel.dimension(column.set) > 0,
                _ => inst
                    .operands()
                    .iter()
                    .any(|operand| operand.index() > sum.index() && of_pair[operand.index()]),
            });
            if stays {
                of_pair[unit.clone()].fill(true);
                staying.push(unit);
            } else {
                rewrite.copy_all(unit);
            }
        }
        rewrite.copy(sum);
        staying.into_iter().for_each(|unit| rewrite.copy_all(unit));
    }
    rewrite.new
}
