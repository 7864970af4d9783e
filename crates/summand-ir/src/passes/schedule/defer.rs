//! Gives a node's local its value on the nodes that a later sum activates too.

use super::statement::Statements;
use crate::{Domain, Kernel, Op};

/// Makes lazy each node statement without effects whose values outlive a change of active nodes.
pub(super) fn node_locals(kernel: &Kernel) -> Kernel {
    let (list, mut deferred) = (Statements::of(kernel).list, kernel.clone());
    // The last statement in which the values of each are needed.
    let mut last_use: Vec<usize> = (0..list.len()).collect();
    for (n, statement) in list.iter().enumerate().rev() {
        let effects = &statement.effects;
        // A sum's term comes one statement before the change that the sum makes.
        let mut later = list.iter().take(last_use[n] + 2).skip(n + 1);
        let defers = matches!(statement.domain, Domain::Items(set)
                if later.any(|later| later.effects.activates == Some(set)))
            && last_use[n] > n
            && effects.writes.is_empty()
            && !effects.receives;
        if defers {
            deferred.insts[statement.range.start].op = Op::Lazy(statement.domain);
        }
        let needed = if defers || statement.lazy { last_use[n] } else { n };
        statement.uses.iter().for_each(|&used| last_use[used] = last_use[used].max(needed));
    }
    deferred
}
