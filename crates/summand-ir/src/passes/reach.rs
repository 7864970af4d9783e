//! Works out from data flow which columns each sum into nodes is a sum into.
//!
//! A store that depends on a received sum is a sum into its column. It extends the column's
//! reach if it also depends on the column's old value, as `+=` does, and else replaces it.
//!
//! A sum that flows into no store goes into the columns whose stores it decides, by way of a
//! branch or a loop. Failing that too, it keeps its nodes active until the kernel ends.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Rewrite;
use crate::{Column, Domain, Inst, Kernel, Op, Reach, Type, Value};

/// For each phase, what it does to the reach of columns.
type Marks = Vec<BTreeMap<Column, Reach>>;

/// What values depend on beside their operands.
type Edges = FxHashMap<Value, Vec<Value>>;

/// Adds the [`Op::Reach`] instructions to a recorded kernel.
pub fn mark_reach(kernel: &Kernel) -> Kernel {
    let phases = kernel.phases();
    let mut marks = find_marks(kernel, &phases, &edges(kernel, false));
    let receives = |range: &Range<usize>| {
        kernel.insts[range.clone()].iter().any(|inst| matches!(inst.op, Op::Received(_)))
    };
    let unstored: Vec<usize> =
        (0..phases.len()).filter(|&n| marks[n].is_empty() && receives(&phases[n].1)).collect();

    let (mut rewrite, mut temporary) = (Rewrite::new(kernel), Vec::new());
    let mut decided = Marks::new();
    if !unstored.is_empty() {
        decided = find_marks(kernel, &phases, &edges(kernel, true));
    }
    for n in unstored {
        marks[n] = std::mem::take(&mut decided[n]);
        if let (true, Domain::Items(set)) = (marks[n].is_empty(), phases[n].0) {
            let column = rewrite.new.add_column(set, Type::Bool);
            marks[n].insert(column, Reach::Replace);
            temporary.push(column);
        }
    }

    for ((_, range), marks) in phases.into_iter().zip(marks) {
        rewrite.copy_all(range);
        for (column, reach) in marks {
            rewrite.new.push(Inst::void(Op::Reach(column, reach), &[]));
        }
    }
    for column in temporary {
        rewrite.new.push(Inst::void(Op::Phase(Domain::Items(column.set)), &[]));
        rewrite.new.push(Inst::void(Op::Reach(column, Reach::Replace), &[]));
    }
    rewrite.new
}

/// Ties each carry to its next value and, `with_control`, all in a region to its condition.
fn edges(kernel: &Kernel, with_control: bool) -> Edges {
    let (mut edges, mut open, mut closed) = (Edges::default(), Vec::new(), None);
    for (value, inst) in kernel.walk(0..kernel.insts.len()) {
        let mut tie = |from: Value, to: Option<Value>| edges.entry(from).or_default().extend(to);
        match inst.op {
            Op::Next => tie(inst.args[0], Some(inst.args[1])),
            _ if !with_control => {}
            Op::Phi => tie(value, closed),
            Op::While => {
                open.last().into_iter().for_each(|&opener| tie(opener, Some(inst.args[0])))
            }
            Op::End => closed = open.pop(),
            op => {
                tie(value, open.last().copied());
                open.extend(op.opens_region().then_some(value));
            }
        }
    }
    edges
}

fn find_marks(kernel: &Kernel, phases: &[(Domain, Range<usize>)], edges: &Edges) -> Marks {
    let phase_of = |value: Value| phases.partition_point(|phase| phase.1.end <= value.index());
    let mut marks = vec![BTreeMap::new(); phases.len()];
    for (phase, (domain, range)) in phases.iter().enumerate() {
        if !matches!(*domain, Domain::Items(set) if kernel.dimension(set) > 0) {
            continue;
        }
        let mut conditions = 0;
        for (store, inst) in kernel.walk(range.clone()) {
            conditions += i32::from(inst.op.opens_region() || inst.op == Op::Only);
            conditions -= i32::from(inst.op == Op::End);
            let Op::Store(column) = inst.op else { continue };
            let sources = sources(kernel, edges, store);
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
    marks
}

/// Every value that `value` is computed from.
fn sources(kernel: &Kernel, edges: &Edges, value: Value) -> FxHashSet<Value> {
    let (mut found, mut pending) = (FxHashSet::default(), vec![value]);
    while let Some(value) = pending.pop() {
        if found.insert(value) {
            pending.extend(kernel[value].operands());
            pending.extend(edges.get(&value).into_iter().flatten());
        }
    }
    found
}
