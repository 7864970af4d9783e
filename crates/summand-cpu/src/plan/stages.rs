//! Arranges a plan's nodes: fuses multiplications, cuts long chains into stages, and gives a home
//! to each value that outlives its stage.

use std::ops::Range;

use summand_ir::{Binary, Op, Type, Unary};

use super::{Address, Id, Node, Plan, Step, Work};
use crate::batch::BATCH;

/// The longest chain of dependence in a stage, in cycles.
const LONGEST_CHAIN: usize = 60;

/// A stage with fewer nodes would spend its time on loading and storing.
const FEWEST_NODES: usize = 24;

/// A stage with more nodes would spill registers, and its rounds would not overlap.
const MOST_NODES: usize = 64;

pub(super) fn arrange(plan: &mut Plan, fma: bool) {
    if fma {
        fuse_multiplications(&mut plan.nodes);
    }
    let mut steps = std::mem::take(&mut plan.steps);
    let live = live_nodes(&plan.nodes);
    let computed = computed_nodes(&plan.nodes, &live, &mut steps);
    cut(&plan.nodes, &computed, &mut steps);

    let mut stage_of = vec![None; plan.nodes.len()];
    each_step(&mut steps, &mut |step| {
        if let Step::Stage(ids) = step {
            ids.iter().for_each(|&id| stage_of[id] = Some(ids[0]));
        }
    });
    for id in (0..plan.nodes.len()).filter(|&id| computed[id]) {
        for arg in plan.nodes[id].args.clone() {
            if computed[arg] && stage_of[arg] != stage_of[id] && plan.nodes[arg].home.is_none() {
                plan.nodes[arg].home = Some(plan.reserve_lanes(plan.nodes[arg].ty).offset);
            }
        }
    }
    if plan.nodes.iter().zip(live).any(|(node, live)| live && node.ty == Type::F64) {
        plan.lanes = 2;
    }
    for node in &plan.nodes {
        if let Work::Read(Address::Batch(offset)) | Work::Write(Address::Batch(offset)) = node.work
        {
            plan.lines.extend((offset..offset + node.ty.size() * BATCH).step_by(64));
        }
    }
    plan.lines.sort_unstable();
    plan.lines.dedup();
    plan.steps = steps;
}

fn each_step(steps: &mut [Step], visit: &mut impl FnMut(&mut Step)) {
    for step in steps {
        visit(step);
        step.children().into_iter().for_each(|steps| each_step(steps, visit));
    }
}

impl Step {
    fn children(&mut self) -> Vec<&mut Vec<Step>> {
        match self {
            Self::Any { body, .. } | Self::EachNode { body, .. } => vec![body],
            Self::Loop { head, body, .. } => vec![head, body],
            _ => Vec::new(),
        }
    }
}

fn fuse_multiplications(nodes: &mut [Node]) {
    let mut uses: Vec<usize> = nodes.iter().map(|node| node.home.iter().count()).collect();
    nodes.iter().flat_map(|node| &node.args).for_each(|&arg| uses[arg] += 1);
    for id in 0..nodes.len() {
        let Work::Pure(Op::Binary(op @ (Binary::Add | Binary::Sub))) = nodes[id].work else {
            continue;
        };
        let fuses = |arg: Id| {
            uses[arg] == 1
                && nodes[arg].ty.is_real()
                && nodes[arg].work == Work::Pure(Op::Binary(Binary::Mul))
        };
        let Some(side) = (0..2)
            .filter(|&side| fuses(nodes[id].args[side]))
            .max_by_key(|&side| nodes[id].args[side])
        else {
            continue;
        };
        let (product, addend, subtracts) =
            (nodes[id].args[side], nodes[id].args[1 - side], op == Binary::Sub);
        nodes[id].args = [&nodes[product].args[..], &[addend]].concat();
        nodes[id].work = Work::Fma {
            negate_product: subtracts && side == 1,
            negate_addend: subtracts && side == 0,
        };
    }
}

fn live_nodes(nodes: &[Node]) -> Vec<bool> {
    let mut live = vec![false; nodes.len()];
    for (id, node) in nodes.iter().enumerate().rev() {
        live[id] |= node.home.is_some() || matches!(node.work, Work::Write(_) | Work::Pack(..));
        if live[id] {
            node.args.iter().for_each(|&arg| live[arg] = true);
        }
    }
    live
}

/// The nodes that stages compute. A constant, or a read whose place keeps its value for as long as
/// it is used, is loaded at each use instead, which saves a register.
fn computed_nodes(nodes: &[Node], live: &[bool], steps: &mut [Step]) -> Vec<bool> {
    let mut loops: Vec<Range<Id>> = Vec::new();
    each_step(steps, &mut |step| {
        if matches!(step, Step::Loop { .. } | Step::EachNode { .. }) {
            let mut inside = Vec::new();
            each_step(std::slice::from_mut(step), &mut |step| {
                if let Step::Stage(ids) = step {
                    inside.extend_from_slice(ids);
                }
            });
            loops.extend(inside.first().zip(inside.last()).map(|(&first, &last)| first..last + 1));
        }
    });
    let (mut last_use, mut writes) =
        (vec![0; nodes.len()], rustc_hash::FxHashMap::<Address, Vec<Id>>::default());
    for (id, node) in nodes.iter().enumerate().filter(|(id, _)| live[*id]) {
        node.args.iter().for_each(|&arg| last_use[arg] = id);
        if let Work::Write(address) = node.work {
            writes.entry(address).or_default().push(id);
        }
    }
    let is_computed = |id: Id| match nodes[id].work {
        Work::Pure(Op::Const(_)) => nodes[id].home.is_some(),
        Work::Read(address) => {
            let repeating =
                loops.iter().filter(|range| range.contains(&last_use[id]) && !range.contains(&id));
            let until = repeating.map(|range| range.end).fold(last_use[id], Id::max);
            writes
                .get(&address)
                .is_some_and(|writes| writes.iter().any(|write| (id..until).contains(write)))
        }
        _ => true,
    };
    (0..nodes.len()).map(|id| live[id] && is_computed(id)).collect()
}

/// Cycles from a node's operands to its result, on a typical processor.
fn latency(work: Work) -> usize {
    match work {
        Work::Pure(Op::Unary(Unary::Sqrt) | Op::Binary(Binary::Div)) => 13,
        Work::Pure(Op::Binary(Binary::Mul)) | Work::Fma { .. } | Work::Unpack(..) => 4,
        Work::Read(_) | Work::Write(_) | Work::Copy => 0,
        _ => 2,
    }
}

/// Ends a stage when its rounds would be too long to overlap and its chain of dependence would show.
fn cut(nodes: &[Node], computed: &[bool], steps: &mut Vec<Step>) {
    for mut step in std::mem::take(steps) {
        step.children().into_iter().for_each(|steps| cut(nodes, computed, steps));
        let Step::Stage(ids) = step else {
            steps.push(step);
            continue;
        };
        let (mut stage, mut ready) = (Vec::new(), rustc_hash::FxHashMap::default());
        for id in ids.into_iter().filter(|&id| computed[id]) {
            let start =
                nodes[id].args.iter().filter_map(|arg| ready.get(arg).copied()).max().unwrap_or(0);
            let mut end = start + latency(nodes[id].work);
            if end > start
                && (end > LONGEST_CHAIN && stage.len() >= FEWEST_NODES || stage.len() >= MOST_NODES)
            {
                steps.push(Step::Stage(std::mem::take(&mut stage)));
                ready.clear();
                end -= start;
            }
            ready.insert(id, end);
            stage.push(id);
        }
        steps.extend((!stage.is_empty()).then_some(Step::Stage(stage)));
    }
}
