//! Removes what has no effect, regions and overwritten stores included.

use rustc_hash::FxHashSet;

use super::Rewrite;
use crate::{Kernel, Op, Value};

pub(super) fn remove_dead_code(kernel: &Kernel) -> Kernel {
    let count = kernel.insts.len();
    // What else must stay if an instruction stays, beside its operands.
    let mut needs: Vec<Vec<Value>> = vec![Vec::new(); count];
    let (mut open, mut closed) = (Vec::<Value>::new(), Value::NONE);
    let mut nested = vec![false; count];
    for (value, inst) in kernel.walk(0..count) {
        needs[value.index()].extend(open.last());
        nested[value.index()] = !open.is_empty();
        match (inst.op, open.last()) {
            (Op::Else | Op::While | Op::End, Some(opener)) => needs[opener.index()].push(value),
            (Op::Next, _) => needs[inst.args[0].index()].push(value),
            (Op::Phi, _) => needs[value.index()].push(closed),
            _ => {}
        }
        if inst.op.opens_region() {
            open.push(value);
        } else if inst.op == Op::End {
            closed = open.pop().unwrap_or(Value::NONE);
        }
    }

    let (mut pending, mut overwritten) = (Vec::new(), FxHashSet::default());
    for (value, inst) in kernel.walk(0..count).rev() {
        match inst.op {
            Op::Load(column) => drop(overwritten.remove(&column)),
            Op::Store(column) if overwritten.contains(&column) => continue,
            Op::Store(column) if !nested[value.index()] => drop(overwritten.insert(column)),
            Op::Phase(_) | Op::Only => overwritten.clear(),
            // The next round may read what this one stores.
            Op::End => overwritten.clear(),
            _ => {}
        }
        if inst.op.has_effect() || matches!(inst.op, Op::Phase(_) | Op::Only) {
            pending.push(value);
        }
    }

    let mut live = vec![false; count];
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut live[value.index()], true) {
            pending.extend(kernel[value].operands().iter().chain(&needs[value.index()]));
        }
    }
    let mut rewrite = Rewrite::new(kernel);
    for (value, _) in kernel.walk(0..count).filter(|(value, _)| live[value.index()]) {
        rewrite.copy(value);
    }
    rewrite.new
}
