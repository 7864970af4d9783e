//! One tile of particles.

use summand_ir::{Bits, NodeIndex};
use summand_runtime::Result;

use crate::batch::{BATCH, Buffer, Columns};
use crate::run::Deposit;

/// Where particles belong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Home {
    /// Their stencils start in the block with these coordinates.
    Block(NodeIndex),
    /// They have no stencil.
    Outside,
    /// Nobody has looked yet.
    Unsorted,
}

pub struct Tile {
    pub home: Home,
    pub ids: Vec<u64>,
    /// Whole batches. Lanes past the last particle hold leftovers.
    pub data: Buffer,
    /// What it last scattered.
    pub deposit: Deposit,
}

/// Particles on their way to other tiles.
#[derive(Default)]
pub struct Outbox {
    pub addresses: Vec<(Home, u64)>,
    /// The scalars of each in turn.
    pub scalars: Vec<Bits>,
}

impl Tile {
    /// The particles of a tile that is full of material.
    pub const USUAL: usize = 4096;

    pub fn new(home: Home) -> Self {
        Self { home, ids: Vec::new(), data: Buffer::default(), deposit: Deposit::default() }
    }

    pub fn len(&self) -> usize {
        self.ids.len()
    }

    /// Sizes the storage for this many more particles.
    pub fn make_room(&mut self, more: usize, columns: &Columns) -> Result<()> {
        let count = self.len() + more;
        if count > self.ids.capacity() {
            self.ids.reserve_exact(more + count / 8);
        } else if self.ids.capacity() > 2 * count + BATCH {
            self.ids.shrink_to(count + count / 8);
        }
        let batches = count.div_ceil(BATCH);
        self.data.resize(batches * columns.stride, batches.div_ceil(8) * columns.stride)
    }

    /// Adds a particle for which there is room.
    #[inline]
    pub fn push(&mut self, id: u64, scalars: &[Bits], columns: &Columns) {
        columns.write(&mut self.data, self.ids.len(), 0, scalars);
        self.ids.push(id);
    }

    /// Takes out the particles at these ascending places. Each goes to the outbox if `address`
    /// gives it a home, and the last particle takes its place.
    pub fn evict(
        &mut self,
        places: &[usize],
        columns: &Columns,
        address: impl Fn(&[Bits]) -> Option<Home>,
    ) -> Outbox {
        let width = columns.lanes.len();
        let mut outbox = Outbox {
            addresses: Vec::with_capacity(places.len()),
            scalars: Vec::with_capacity(places.len() * width),
        };
        let mut row = vec![Bits(0); width];
        for &place in places {
            columns.read(&self.data, place, 0, &mut row);
            if let Some(home) = address(&row) {
                outbox.addresses.push((home, self.ids[place]));
                outbox.scalars.extend_from_slice(&row);
            }
        }
        for &place in places.iter().rev() {
            self.ids.swap_remove(place);
            if place < self.len() {
                columns.read(&self.data, self.len(), 0, &mut row);
                columns.write(&mut self.data, place, 0, &row);
            }
        }
        self.make_room(0, columns).expect("shrinking needs no memory");
        outbox
    }
}
