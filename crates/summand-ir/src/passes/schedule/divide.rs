//! Cuts a statement that sums over several relations, since a phase has only one.

use std::collections::BTreeSet;

use crate::passes::{PassError, Rewrite};
use crate::{Inst, Kernel, Op};

/// Starts a new statement before each sum, branch or loop that changes the relation.
pub(super) fn by_relation(kernel: &Kernel) -> Result<Kernel, PassError> {
    let (closers, mut rewrite) = (kernel.closers(), Rewrite::new(kernel));
    for (_, range) in kernel.phases() {
        let (mut at, mut current, mut opening) = (range.start, None, Vec::new());
        while at < range.end {
            let unit = at..kernel.after(&closers, at);
            let sums = kernel.insts[unit.clone()].iter().filter(|inst| inst.op == Op::Sum);
            let mut relations = sums.map(|sum| kernel.relation_of(sum.args[0]).0);
            if let Some(relation) = relations.next() {
                if relations.any(|other| other != relation) {
                    return Err(PassError::Refused("one branch or loop sums over two stencils"));
                }
                if current.replace(relation).is_some_and(|before| before != relation) {
                    keep_tables_apart(
                        &kernel.insts[range.start..at],
                        &kernel.insts[at..range.end],
                    )?;
                    rewrite.new.insts.extend(&opening);
                }
            }
            rewrite.copy_all(unit.clone());
            if matches!(kernel.insts[at].op, Op::Phase(_) | Op::Lazy(_) | Op::Only) {
                opening.extend(rewrite.new.insts.last().copied());
            }
            at = unit.end;
        }
    }
    Ok(rewrite.new)
}

/// A cut would let the second part see what the first adds to a table.
fn keep_tables_apart(first: &[Inst], second: &[Inst]) -> Result<(), PassError> {
    let added = |inst: &Inst| if let Op::Accumulate(cell, _) = inst.op { Some(cell) } else { None };
    let added: BTreeSet<_> = first.iter().filter_map(added).collect();
    if second.iter().any(|inst| matches!(inst.op, Op::Fetch(cell) if added.contains(&cell))) {
        return Err(PassError::Refused(
            "a statement on two stencils reads a table that it adds to; split it in two",
        ));
    }
    Ok(())
}
