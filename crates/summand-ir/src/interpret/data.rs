//! The interpreter's particles and grids.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Bits, Extent, Item, NodeIndex};

/// The scalars of one item. Those never written are zero.
#[derive(Clone, Debug, Default)]
pub struct Row(pub Vec<Bits>);

impl Row {
    /// One scalar.
    pub fn get(&self, component: usize) -> Bits {
        self.0.get(component).copied().unwrap_or_default()
    }

    /// Some scalars, to write.
    pub fn slice_mut(&mut self, components: std::ops::Range<usize>) -> &mut [Bits] {
        self.0.resize(self.0.len().max(components.end), Bits(0));
        &mut self.0[components]
    }
}

/// One particle.
#[derive(Clone, Debug)]
pub struct Particle {
    /// Its id.
    pub id: u64,
    /// Its scalars.
    pub row: Row,
}

/// One active node.
#[derive(Clone, Debug, Default)]
pub struct Node {
    /// Its scalars.
    pub row: Row,
    /// Whether the user keeps it active.
    pub pinned: bool,
    /// The components that keep it active.
    pub reached: BTreeSet<u32>,
}

/// A grid.
#[derive(Clone, Debug)]
pub struct Nodes {
    /// Which nodes exist.
    pub extent: Extent,
    /// Those that are active.
    pub active: BTreeMap<NodeIndex, Node>,
    /// The components whose reach has expired.
    pub expired: BTreeSet<u32>,
}

impl Nodes {
    /// Forgets the nodes that nothing keeps active.
    pub fn drop_inactive(&mut self) {
        self.active.retain(|_, node| node.pinned || !node.reached.is_empty());
    }

    /// One scalar of any node.
    pub fn get(&self, index: NodeIndex, component: usize) -> Bits {
        let node = self.extent.node(index).and_then(|index| self.active.get(&index));
        node.map_or(Bits(0), |node| node.row.get(component))
    }
}

/// A set.
#[derive(Clone, Debug)]
pub enum Data {
    /// Particles, by ascending id.
    Particles(Vec<Particle>),
    /// A grid.
    Grid(Nodes),
}

impl Data {
    pub(super) fn row_mut(&mut self, item: Item) -> &mut Row {
        match (self, item) {
            (Self::Particles(particles), Item::Particle(id)) => {
                let place = particles.partition_point(|particle| particle.id < id);
                &mut particles[place].row
            }
            (Self::Grid(grid), Item::Node(index)) => &mut grid.active.entry(index).or_default().row,
            _ => unreachable!("an item belongs to its set"),
        }
    }
}
