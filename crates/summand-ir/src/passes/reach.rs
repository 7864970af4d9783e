//! Works out from data flow which columns each sum into nodes is a sum into.
//!
//! A store that depends on a received sum is a sum into its column. It extends the column's
//! reach if it also depends on the column's old value, as `+=` does, and else replaces it.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Rewrite;
use crate::{Column, Domain, Inst, Kernel, Op, Reach, Value};

/// Adds the [`Op::Reach`] instructions to a recorded kernel.
pub fn mark_reach(kernel: &Kernel) -> Kernel {
    let everything = || kernel.walk(0..kernel.insts.len());
    let nexts = everything().filter(|(_, inst)| inst.op == Op::Next);
    let nexts: FxHashMap<Value, Value> =
        nexts.map(|(_, inst)| (inst.args[0], inst.args[1])).collect();
    let phases = kernel.phases();
    let phase_of = |value: Value| phases.partition_point(|phase| phase.1.end <= value.index());

    let mut marks: Vec<BTreeMap<Column, Reach>> = vec![BTreeMap::new(); phases.len()];
    for (phase, (domain, range)) in phases.iter().enumerate() {
        if !matches!(*domain, Domain::Items(set) if kernel.dimension(set) > 0) {
            continue;
        }
        let mut conditions = 0;
        for (_, inst) in kernel.walk(range.clone()) {
            conditions += i32::from(inst.op.opens_region() || inst.op == Op::Only);
            conditions -= i32::from(inst.op == Op::End);
            let Op::Store(column) = inst.op else { continue };
            let sources = sources(kernel, &nexts, inst.args[0]);
            let mut keeps = sources.iter().any(|&source| kernel[source].op == Op::Load(column));
            let received =
                sources.iter().filter(|&&source| matches!(kernel[source].op, Op::Received(_)));
            let mut sums: Vec<usize> = received.map(|&source| phase_of(source)).collect();
            sums.sort_unstable();
            if sums.is_empty() && !keeps && conditions == 0 {
                marks[phase].insert(column, Reach::Expire);
            }
            for sum in sums {
                let reach = if keeps { Reach::Extend } else { Reach::Replace };
                marks[sum].entry(column).or_insert(reach);
                keeps = true;
            }
        }
    }

    let mut rewrite = Rewrite::new(kernel);
    for ((_, range), marks) in phases.into_iter().zip(marks) {
        rewrite.copy_all(range);
        for (column, reach) in marks {
            rewrite.new.push(Inst::void(Op::Reach(column, reach), &[]));
        }
    }
    rewrite.new
}

/// Every value that `value` is computed from.
fn sources(kernel: &Kernel, nexts: &FxHashMap<Value, Value>, value: Value) -> FxHashSet<Value> {
    let (mut found, mut pending) = (FxHashSet::default(), vec![value]);
    while let Some(value) = pending.pop() {
        if found.insert(value) {
            pending.extend(kernel[value].operands().iter().chain(nexts.get(&value)));
        }
    }
    found
}
