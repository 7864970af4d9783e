//! Blocks, boxes of nodes, and where they overlap. Everywhere the first axis is fastest.

use std::array::from_fn;

use summand_ir::{Extent, NodeIndex};

/// A box of nodes. On a periodic axis it may lie anywhere, and be longer than the axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Region {
    pub corner: NodeIndex,
    pub size: [usize; 3],
}

impl Region {
    pub fn count(&self) -> usize {
        self.size.iter().product()
    }

    /// The number of a node that lies this far from the corner.
    #[inline]
    pub fn number(&self, [x, y, z]: [usize; 3]) -> usize {
        x + self.size[0] * (y + self.size[1] * z)
    }
}

/// The part of a region that lies in one block.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    /// The block's coordinates.
    pub key: NodeIndex,
    pub in_region: [usize; 3],
    pub in_block: [usize; 3],
    pub size: [usize; 3],
}

impl Piece {
    /// Calls `row` with the number of each row's first node, in the region and in the block.
    #[inline]
    pub fn rows(&self, geometry: &Geometry, region: &Region, mut row: impl FnMut(usize, usize)) {
        let (mut layer, edge) =
            ((region.number(self.in_region), geometry.number(self.in_block)), geometry.edge());
        for _ in 0..self.size[2] {
            let mut first = layer;
            for _ in 0..self.size[1] {
                row(first.0, first.1);
                first = (first.0 + region.size[0], first.1 + edge);
            }
            layer = (layer.0 + region.size[0] * region.size[1], layer.1 + edge * edge);
        }
    }
}

/// How a grid's nodes fall into blocks.
#[derive(Clone, Copy, Debug)]
pub struct Geometry {
    pub extent: Extent,
    /// The logarithm of a block's edge.
    pub shift: u32,
}

impl Geometry {
    pub fn edge(&self) -> usize {
        1 << self.shift
    }

    pub fn block_nodes(&self) -> usize {
        1 << (self.shift as usize * self.extent.dimension)
    }

    /// The cube from a block's corner with this edge.
    pub fn cube(&self, key: NodeIndex, edge: usize) -> Region {
        let size = from_fn(|axis| if axis < self.extent.dimension { edge } else { 1 });
        Region { corner: key.map(|axis| axis << self.shift), size }
    }

    #[inline]
    pub fn number(&self, [x, y, z]: [usize; 3]) -> usize {
        x | y << self.shift | z << (2 * self.shift)
    }

    /// A node's block, and its number there.
    #[inline]
    pub fn locate(&self, node: NodeIndex) -> (NodeIndex, usize) {
        (
            node.map(|axis| axis >> self.shift),
            self.number(node.map(|axis| axis as usize & (self.edge() - 1))),
        )
    }

    /// The inverse of [`Self::locate`].
    #[inline]
    pub fn node(&self, key: NodeIndex, number: usize) -> NodeIndex {
        from_fn(|axis| {
            key[axis] << self.shift
                | (number >> (axis as u32 * self.shift) & (self.edge() - 1)) as i32
        })
    }

    /// Cuts a region at the faces of blocks and at periodic seams.
    pub fn pieces(&self, region: &Region, mut visit: impl FnMut(Piece)) {
        let cuts = |axis: usize| {
            let mut done = 0;
            std::iter::from_fn(move || {
                let node = self.extent.wrap(axis, region.corner[axis] + done as i32);
                let within = node as usize & (self.edge() - 1);
                let to_seam = if self.extent.periodic[axis] {
                    self.extent.nodes[axis] - node
                } else {
                    i32::MAX
                };
                let length =
                    (region.size[axis] - done).min(self.edge() - within).min(to_seam as usize);
                done += length;
                (length > 0).then_some((node >> self.shift, done - length, within, length))
            })
        };
        for z in cuts(2) {
            for y in cuts(1) {
                for x in cuts(0) {
                    let (key, size) = ([x.0, y.0, z.0], [x.3, y.3, z.3]);
                    visit(Piece {
                        key,
                        in_region: [x.1, y.1, z.1],
                        in_block: [x.2, y.2, z.2],
                        size,
                    });
                }
            }
        }
    }
}
