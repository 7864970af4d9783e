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

/// A particle that must leave its tile.
#[derive(Clone, Copy)]
pub struct Leaver {
    pub place: usize,
    /// `None` if it is removed.
    pub home: Option<Home>,
}

/// Particles on their way to other tiles.
#[derive(Default)]
pub struct Outbox {
    pub addresses: Vec<(Home, u64)>,
    /// The words of each in turn.
    pub words: Vec<u32>,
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
        let batches = count.div_ceil(BATCH);
        self.data.resize(batches * columns.stride, batches.div_ceil(8) * columns.stride)?;
        if count > self.ids.capacity() {
            self.ids.reserve_exact(more + count / 8);
        }
        Ok(())
    }

    /// Whether one more particle fits without a new allocation.
    pub fn has_room(&self, columns: &Columns) -> bool {
        self.len() < self.data.capacity() / columns.stride * BATCH
    }

    /// Gives back the storage of the particles that have left, once that is much.
    pub fn trim(&mut self, columns: &Columns) {
        let (used, spare) = (self.data.len(), self.data.len() / 8 + columns.stride);
        if self.data.capacity() > used + 3 * spare {
            self.data.shrink_to(used + spare);
            self.ids.shrink_to(self.len() + self.len() / 8);
        }
    }

    /// Adds a particle for which there is room.
    #[inline]
    pub fn push(&mut self, id: u64, scalars: &[Bits], columns: &Columns) {
        columns.write(&mut self.data, self.ids.len(), 0, scalars);
        self.ids.push(id);
    }

    /// Adds a particle from an outbox, for which there is room.
    #[inline]
    pub fn receive(&mut self, id: u64, words: &[u32], columns: &Columns) {
        let data: &mut [u32] = bytemuck::cast_slice_mut(&mut self.data);
        columns.words(self.ids.len()).zip(words).for_each(|(place, &word)| data[place] = word);
        self.ids.push(id);
    }

    /// Takes out particles, given by ascending place. The last particles fill the gaps.
    pub fn evict(&mut self, leavers: &[Leaver], columns: &Columns) -> Outbox {
        let data: &mut [u32] = bytemuck::cast_slice_mut(&mut self.data);
        let mut outbox = Outbox {
            addresses: Vec::with_capacity(leavers.len()),
            words: Vec::with_capacity(leavers.len() * columns.width()),
        };
        for &Leaver { place, home } in leavers {
            if let Some(home) = home {
                outbox.addresses.push((home, self.ids[place]));
                outbox.words.extend(columns.words(place).map(|word| data[word]));
            }
        }
        for &Leaver { place, .. } in leavers.iter().rev() {
            self.ids.swap_remove(place);
            if place < self.ids.len() {
                let words = columns.words(place).zip(columns.words(self.ids.len()));
                words.for_each(|(gap, last)| data[gap] = data[last]);
            }
        }
        self.make_room(0, columns).expect("shrinking needs no memory");
        outbox
    }
}
