//! A grid's storage. A dense grid is a sparse one whose nodes the user keeps active.

mod block;
mod geometry;
mod tree;

use std::array::from_fn;
use std::ops::Range;

use summand_ir::{Bits, NodeIndex, Type};
use summand_runtime::Result;
use summand_runtime::backend::{GridShape, GridStore, Sink, Source, probe_memory};

pub use self::block::{Block, Keeper, mark};
pub use self::geometry::{Geometry, Piece, Region};
use self::tree::Tree;
use crate::batch::{BATCH, Buffer, Columns};

pub struct Grid {
    pub geometry: Geometry,
    pub columns: Columns,
    /// Each has an active node.
    pub blocks: Vec<Block>,
    tree: Tree,
    /// The number of components that are the user's.
    stored: usize,
    /// The components whose reach has expired.
    pub expired: Vec<u32>,
}

impl Grid {
    pub fn new(components: &[Type], shape: &GridShape) -> Self {
        Self {
            geometry: Geometry { extent: shape.extent, shift: shape.block.ilog2() },
            columns: Columns::new(components),
            blocks: Vec::new(),
            tree: Tree::new(shape.extent.dimension, &shape.levels),
            stored: components.len(),
            expired: Vec::new(),
        }
    }

    /// Makes room for a kernel's scratch, which must be zero on inactive nodes too.
    pub fn adopt(&mut self, components: &[Type]) -> Result<()> {
        let stored = self.stored;
        let before = self.columns.lanes[stored..].to_vec();
        self.columns.adopt(components, self.blocks.iter_mut().map(|block| &mut block.data))?;
        if let (Some(first), false) = (before.first(), self.columns.lanes[stored..] == before) {
            let batches =
                self.blocks.iter_mut().flat_map(|block| block.data.chunks_mut(self.columns.stride));
            batches.for_each(|batch| batch[first.offset..].fill(0));
        }
        Ok(())
    }

    pub fn block(&self, key: NodeIndex) -> Option<&Block> {
        self.tree.get(key).map(|number| &self.blocks[number])
    }

    /// The block with these coordinates, made if there is none.
    pub fn block_mut(&mut self, key: NodeIndex) -> Result<&mut Block> {
        let number = self.tree.get(key).unwrap_or(self.blocks.len());
        if number == self.blocks.len() {
            self.blocks.push(Block::new(key, self.geometry.block_nodes(), &self.columns)?);
            self.tree.set(key, Some(number));
        }
        Ok(&mut self.blocks[number])
    }

    pub fn drop_empty_blocks(&mut self) {
        for number in (0..self.blocks.len()).rev() {
            if self.blocks[number].is_empty() {
                self.tree.set(self.blocks.swap_remove(number).key, None);
                if let Some(moved) = self.blocks.get(number) {
                    self.tree.set(moved.key, Some(number));
                }
            }
        }
    }

    /// A copy to read while this grid is written. Only the given components can be read from it.
    pub fn snapshot(&self, components: &[u32]) -> Result<Self> {
        let types: Vec<Type> =
            components.iter().map(|&n| self.columns.lanes[n as usize].ty).collect();
        let packed = Columns::new(&types);
        let mut columns = self.columns.clone();
        columns.stride = packed.stride;
        components
            .iter()
            .zip(&packed.lanes)
            .for_each(|(&n, &lanes)| columns.lanes[n as usize] = lanes);
        let copy = |block: &Block| {
            let mut copy = Block::new(block.key, 0, &columns)?;
            copy.data = Buffer::new(self.geometry.block_nodes() / BATCH * columns.stride)?;
            for (to, from) in
                copy.data.chunks_mut(columns.stride).zip(block.data.chunks(self.columns.stride))
            {
                for (&n, lanes) in components.iter().zip(&packed.lanes) {
                    let bytes = lanes.ty.size() * BATCH;
                    to[lanes.offset..][..bytes]
                        .copy_from_slice(&from[self.columns.lanes[n as usize].offset..][..bytes]);
                }
            }
            Ok(copy)
        };
        let blocks = self.blocks.iter().map(copy).collect::<Result<_>>()?;
        Ok(Self { columns, blocks, tree: self.tree.clone(), expired: Vec::new(), ..*self })
    }

    /// Finds for any index the data of its block and the node's number there. It is quickest when
    /// one block comes many times in a row.
    pub fn finder<'a>(&'a self) -> impl FnMut(NodeIndex) -> Option<(&'a [u8], usize)> {
        let mut last: Option<(NodeIndex, Option<&Block>)> = None;
        move |index| {
            let (key, number) = self.geometry.locate(self.geometry.extent.node(index)?);
            let (_, block) = *last.insert(
                last.filter(|last| last.0 == key).unwrap_or_else(|| (key, self.block(key))),
            );
            Some((&block?.data[..], number))
        }
    }
}

impl GridStore for Grid {
    fn active(&self) -> Result<Vec<NodeIndex>> {
        let mut blocks: Vec<&Block> = self.blocks.iter().collect();
        blocks.sort_unstable_by_key(|block| block.key);
        let [width, height, depth] = self.geometry.cube([0; 3], self.geometry.edge()).size;
        let mut nodes = Vec::new();
        for slab in blocks.chunk_by(|a, b| a.key[0] == b.key[0]) {
            for x in 0..width {
                for column in slab.chunk_by(|a, b| a.key[1] == b.key[1]) {
                    for (y, block) in
                        (0..height).flat_map(|y| column.iter().map(move |block| (y, block)))
                    {
                        let numbers = (0..depth).map(|z| self.geometry.number([x, y, z]));
                        let active = numbers
                            .filter(|number| block.active[number / 64] >> (number % 64) & 1 != 0);
                        nodes.extend(active.map(|number| self.geometry.node(block.key, number)));
                    }
                }
            }
        }
        Ok(nodes)
    }

    fn activate(&mut self, nodes: [Range<i32>; 3]) -> Result<()> {
        let (geometry, mut result) = (self.geometry, Ok(()));
        let region = Region {
            corner: from_fn(|axis| nodes[axis].start),
            size: from_fn(|axis| nodes[axis].len()),
        };
        if region.size != [1; 3] {
            // Whole blocks, which on a thin mesh hold many times its nodes.
            let blocks = region.size.map(|size| size.div_ceil(geometry.edge()) as u128);
            let count = blocks.iter().product::<u128>() * geometry.block_nodes() as u128;
            probe_memory("a dense grid", count * (self.columns.stride / BATCH) as u128)?;
        }
        geometry.pieces(&region, |piece| match self.block_mut(piece.key) {
            Ok(block) => piece.rows(&geometry, &region, |_, first| {
                let row = (1 << piece.size[0]) - 1;
                mark(block.kept_by(Keeper::User), first, row);
                mark(&mut block.active, first, row);
            }),
            Err(error) => result = Err(error),
        });
        result
    }

    fn release(&mut self) -> Result<()> {
        for block in &mut self.blocks {
            block.kept_by(Keeper::User).fill(0);
            block.settle(&self.columns);
        }
        self.drop_empty_blocks();
        Ok(())
    }

    fn read(&self, nodes: &[NodeIndex], components: Range<usize>, sink: Sink<'_>) -> Result<()> {
        let (mut row, mut find) = (vec![Bits(0); components.len()], self.finder());
        for (place, &node) in nodes.iter().enumerate() {
            match find(node) {
                Some((data, number)) => self.columns.read(data, number, components.start, &mut row),
                None => row.fill(Bits(0)),
            }
            sink(place, &row);
        }
        Ok(())
    }

    fn write(
        &mut self,
        nodes: &[NodeIndex],
        components: Range<usize>,
        source: Source<'_>,
    ) -> Result<()> {
        let mut row = vec![Bits(0); components.len()];
        for (place, &node) in nodes.iter().enumerate() {
            let (key, number) = self.geometry.locate(node);
            source(place, &mut row);
            let block = self.tree.get(key).expect("an active node has a block");
            self.columns.write(&mut self.blocks[block].data, number, components.start, &row);
        }
        Ok(())
    }

    fn bytes(&self) -> usize {
        self.tree.bytes() + self.blocks.iter().map(Block::bytes).sum::<usize>()
    }
}
