//! Decides which statements share a phase.

use super::Fusion;
use super::statement::{Effects, Place, Statement, Statements};
use crate::{Domain, Op};

/// The statements of one phase.
pub(super) struct Group {
    pub members: Vec<usize>,
    effects: Effects,
}

/// Puts each statement in the last phase if it can join it. A statement of particles may also
/// pass the node phase that receives their sums, so that a run of sums becomes one scatter.
pub(super) fn group(statements: &Statements<'_>, fusion: Fusion) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    for (n, statement) in
        statements.list.iter().enumerate().filter(|(_, statement)| !statement.lazy)
    {
        let joins = |group: &Group| can_join(statement, &statements.list[group.members[0]], group);
        let place = match groups.as_slice() {
            _ if fusion == Fusion::Separate => None,
            [.., last] if statement.effects.receives => last.effects.receives.then_some(1),
            [.., last] if joins(last) => Some(1),
            [.., sums, nodes] if nodes.effects.receives && joins(sums) => {
                can_pass(statement, nodes).then_some(2)
            }
            _ => None,
        };
        if place.is_none() {
            groups.push(Group { members: Vec::new(), effects: Effects::default() });
        }
        let place = groups.len() - place.unwrap_or(1);
        groups[place].members.push(n);
        groups[place].effects.absorb(&statement.effects);
    }
    groups
}

fn can_join(statement: &Statement, first: &Statement, group: &Group) -> bool {
    let (new, old) = (&statement.effects, &group.effects);
    // Tables change when a phase ends, so earlier statements do not see later additions.
    let overtakes = |place: &Place| matches!(place, Place::Column(_)) && new.writes.contains(place);
    (statement.domain, statement.filter) == (first.domain, first.filter)
        && !matches!(statement.domain, Domain::Outside(_))
        && new.relation.zip(old.relation).is_none_or(|(new, old)| new == old)
        && new.activates.is_none()
        && !old.feeds(new)
        && !old.far_reads.iter().any(overtakes)
}

fn can_pass(statement: &Statement, nodes: &Group) -> bool {
    let (new, old) = (&statement.effects, &nodes.effects);
    // Its sum's change of the active nodes comes early too. That must not show: the nodes that it
    // gains are active already, and the work on the nodes that it drops is dropped with them.
    let reads_nodes = old.far_reads.iter().any(|place| matches!(place, Place::Column(_)));
    let activity_shows = old.activates.is_none() || old.accumulates() || reads_nodes;
    !(old.feeds(new)
        || new.feeds(old)
        || nodes.members.iter().any(|member| statement.uses.contains(member))
        || (new.deposits && activity_shows))
}

/// A lazy statement whose copy in some phase would read something newer than it should.
pub(super) fn stale_lazy(statements: &Statements<'_>, groups: &[Group]) -> Option<usize> {
    let list = &statements.list;
    (0..list.len()).filter(|&lazy| list[lazy].lazy).find(|&lazy| {
        let uses =
            |group: &Group| group.members.iter().any(|&member| list[member].uses.contains(&lazy));
        let Some(last_use) = groups.iter().rposition(uses) else { return false };
        statements.kernel.insts[list[lazy].range.clone()].iter().any(|inst| {
            let (place, groups) = match inst.op {
                Op::Load(column) => (Place::Column(column), &groups[..last_use]),
                Op::Fetch(cell) => (Place::Table(cell.table), &groups[..last_use]),
                Op::LoadAt(column) => (Place::Column(column), &groups[..=last_use]),
                _ => return false,
            };
            let changes = |effects: &Effects| match inst.op {
                Op::LoadAt(_) => effects.changes(place),
                _ => effects.writes.contains(&place),
            };
            let mut members = groups.iter().flat_map(|group| &group.members);
            members.any(|&member| member > lazy && changes(&list[member].effects))
        })
    })
}
