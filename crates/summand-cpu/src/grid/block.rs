//! One block of nodes, and which of them are active.

use summand_ir::NodeIndex;
use summand_runtime::Result;

use super::geometry::Piece;
use crate::batch::{BATCH, Buffer, Columns, ones};

/// Inactive nodes hold zero in every component.
#[derive(Clone)]
pub struct Block {
    pub key: NodeIndex,
    pub data: Buffer,
    /// One bit a node.
    pub active: Vec<u64>,
    /// Such a mask for the nodes that the user keeps active, then one for each component.
    keepers: Vec<u64>,
    /// The tiles whose patches cover it, while a scatter is received.
    pub incoming: Vec<(usize, Piece)>,
}

/// What keeps nodes active.
#[derive(Clone, Copy)]
pub enum Keeper {
    User,
    Component(u32),
}

impl Block {
    pub fn new(key: NodeIndex, nodes: usize, columns: &Columns) -> Result<Self> {
        let data = Buffer::new(nodes / BATCH * columns.stride)?;
        Ok(Self {
            key,
            data,
            active: vec![0; nodes.div_ceil(64)],
            keepers: Vec::new(),
            incoming: Vec::new(),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.active.iter().all(|&word| word == 0)
    }

    pub fn bytes(&self) -> usize {
        self.data.len() + size_of_val(&self.active[..]) + size_of_val(&self.keepers[..])
    }

    /// The active nodes of a batch.
    #[inline]
    pub fn active_in(&self, batch: usize) -> u64 {
        self.active[batch * BATCH / 64] >> (batch * BATCH % 64) & ((1 << BATCH) - 1)
    }

    /// The mask of one keeper. Changes count from the next [`Self::settle`].
    pub fn kept_by(&mut self, keeper: Keeper) -> &mut [u64] {
        let words = self.active.len();
        let first = words
            * if let Keeper::Component(component) = keeper { component as usize + 1 } else { 0 };
        self.keepers.resize(self.keepers.len().max(first + words), 0);
        &mut self.keepers[first..first + words]
    }

    /// Makes the kept nodes the active ones, and zeroes the others.
    pub fn settle(&mut self, columns: &Columns) {
        let words = self.active.len();
        for word in 0..words {
            let kept =
                self.keepers.iter().skip(word).step_by(words).fold(0, |all, mask| all | mask);
            for node in ones(self.active[word] & !kept).map(|bit| word * 64 + bit) {
                let batch = &mut self.data[node / BATCH * columns.stride..];
                columns
                    .lanes
                    .iter()
                    .for_each(|lanes| lanes.set(batch, node % BATCH, Default::default()));
            }
            self.active[word] = kept;
        }
    }
}

/// Sets the bits of a row that starts at the node `first`. A row never crosses a word.
#[inline]
pub fn mark(mask: &mut [u64], first: usize, row: u64) {
    mask[first / 64] |= row << (first % 64);
}
