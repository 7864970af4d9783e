//! A slow and plain interpreter of scheduled kernels: the oracle for the back ends.

mod data;
mod machine;

use std::collections::BTreeMap;

pub use self::data::{Data, Node, Nodes, Particle, Row};
use self::machine::Machine;
use crate::{
    Bits, Cell, Column, Domain, Failure, Frame, Item, Kernel, NodeIndex, Op, Reach, Reduce,
    Relation, Verified,
};

/// What a launch works on.
pub struct World<'a, 'data, 'table> {
    /// The sets, as the kernel declares them.
    pub sets: &'a mut [&'data mut Data],
    /// The scalars of each table, entry after entry.
    pub tables: &'a mut [&'table mut Vec<Bits>],
    /// The geometry of each relation.
    pub frames: &'a [Frame],
    /// The value of each parameter.
    pub arguments: &'a [Bits],
}

/// The value of each channel at each node that a phase's stencils covered.
type Deposits = BTreeMap<NodeIndex, Vec<Bits>>;

/// What a phase leaves for its end.
#[derive(Default)]
struct Outcome {
    deposits: Deposits,
    additions: Vec<(Cell, Reduce, usize, Bits)>,
    removed: Vec<u64>,
    failure: Option<Failure>,
}

/// Runs the phases in order, up to the end of the first in which a check fails.
pub fn run(kernel: &Verified, world: &mut World<'_, '_, '_>) -> Option<Failure> {
    let (closers, mut received) = (kernel.closers(), Deposits::new());
    let mut values = vec![Bits(0); kernel.insts.len()];
    for (domain, range) in kernel.phases() {
        let set = kernel.set_of(domain);
        if let Some(Data::Grid(grid)) = set.map(|set| &mut *world.sets[set as usize]) {
            update_activity(grid, &kernel.insts[range.clone()], &received);
        }
        let mut outcome = Outcome::default();
        for (item, row) in items(kernel, world, domain) {
            let (closers, values) = (&closers[..], &mut values[..]);
            let mut machine = Machine {
                kernel,
                closers,
                sets: world.sets,
                tables: world.tables,
                arguments: world.arguments,
                values,
                received: &received,
                outcome: &mut outcome,
                set,
                item,
                row,
                pair: None,
                failed: false,
            };
            machine.block(range.clone());
            if let (row, Some(set)) = (machine.row, set) {
                *world.sets[set as usize].row_mut(item) = row;
            }
        }
        for (cell, reduce, place, term) in outcome.additions {
            let ty = kernel.tables[cell.table as usize].components[cell.component as usize];
            let total = &mut world.tables[cell.table as usize][place];
            *total = reduce.combine(ty, *total, term);
        }
        if let Some(Data::Particles(particles)) = set.map(|set| &mut *world.sets[set as usize]) {
            particles.retain(|particle| outcome.removed.binary_search(&particle.id).is_err());
        }
        if outcome.failure.is_some() {
            return outcome.failure;
        }
        received = outcome.deposits;
    }
    None
}

fn items(kernel: &Kernel, world: &World<'_, '_, '_>, domain: Domain) -> Vec<(Item, Row)> {
    let in_domain = |row: &Row| {
        let Domain::Outside(relation) = domain else { return true };
        let Relation::Stencil { particles, grid, position, .. } =
            kernel.relations[relation as usize];
        let ty = kernel.type_of(Column { set: particles, component: position });
        !(0..kernel.dimension(grid)).all(|axis| {
            world.frames[relation as usize][axis]
                .holds(row.get(position as usize + axis).to_f64(ty))
        })
    };
    match kernel.set_of(domain).map(|set| &*world.sets[set as usize]) {
        None => vec![(Item::None, Row::default())],
        Some(Data::Particles(particles)) => {
            let chosen = particles.iter().filter(|particle| in_domain(&particle.row));
            chosen.map(|particle| (Item::Particle(particle.id), particle.row.clone())).collect()
        }
        Some(Data::Grid(grid)) => {
            grid.active.iter().map(|(&index, node)| (Item::Node(index), node.row.clone())).collect()
        }
    }
}

fn update_activity(grid: &mut Nodes, phase: &[crate::Inst], covered: &Deposits) {
    for inst in phase {
        let Op::Reach(Column { component, .. }, reach) = inst.op else { continue };
        if reach == Reach::Expire {
            grid.expired.insert(component);
            continue;
        }
        if grid.expired.remove(&component) || reach == Reach::Replace {
            grid.active
                .values_mut()
                .for_each(|node| node.reached.retain(|&other| other != component));
        }
        for &index in covered.keys() {
            grid.active.entry(index).or_default().reached.insert(component);
        }
    }
    grid.drop_inactive();
}
