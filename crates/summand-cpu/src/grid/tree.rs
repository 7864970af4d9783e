//! Finds a grid's blocks: a hashed root over levels of pointer tables, made and freed on demand.

use rustc_hash::FxHashMap;
use summand_ir::NodeIndex;

#[derive(Clone, Default)]
enum Child {
    #[default]
    Empty,
    Block(usize),
    Table(Box<Table>),
}

#[derive(Clone)]
struct Table {
    children: Box<[Child]>,
    used: usize,
}

/// One level of tables.
#[derive(Clone, Copy)]
struct Level {
    /// Bits of a block's coordinates that the levels below take.
    below: u32,
    /// Bits that this level takes.
    bits: u32,
}

impl Level {
    fn place(self, key: NodeIndex) -> usize {
        key.iter().rev().fold(0, |place, axis| {
            place << self.bits | (axis >> self.below) as usize & ((1 << self.bits) - 1)
        })
    }
}

/// A map from a block's coordinates to its number.
#[derive(Clone)]
pub struct Tree {
    dimension: u32,
    /// From the root down.
    levels: Vec<Level>,
    root: FxHashMap<NodeIndex, Child>,
}

impl Tree {
    /// `edges` are those of the tables, from the blocks up.
    pub fn new(dimension: usize, edges: &[u32]) -> Self {
        let mut levels = Vec::new();
        edges.iter().fold(0, |below, edge| {
            levels.insert(0, Level { below, bits: edge.ilog2() });
            below + edge.ilog2()
        });
        Self { dimension: dimension as u32, levels, root: FxHashMap::default() }
    }

    fn root_key(&self, key: NodeIndex) -> NodeIndex {
        key.map(|axis| axis >> self.levels.first().map_or(0, |top| top.below + top.bits))
    }

    pub fn get(&self, key: NodeIndex) -> Option<usize> {
        let (mut child, mut levels) = (self.root.get(&self.root_key(key))?, self.levels.iter());
        loop {
            match child {
                Child::Empty => return None,
                Child::Block(number) => return Some(*number),
                Child::Table(table) => child = &table.children[levels.next()?.place(key)],
            }
        }
    }

    /// Enters a block, or with `None` removes it and any table that it leaves empty.
    pub fn set(&mut self, key: NodeIndex, number: Option<usize>) {
        let root_key = self.root_key(key);
        let top = self.root.entry(root_key).or_default();
        top.set(&self.levels, self.dimension, key, number);
        if top.is_empty() {
            self.root.remove(&root_key);
        }
    }

    pub fn bytes(&self) -> usize {
        self.root.values().map(Child::bytes).sum()
    }
}

impl Child {
    fn is_empty(&self) -> bool {
        matches!(self, Self::Empty)
    }

    fn set(&mut self, levels: &[Level], dimension: u32, key: NodeIndex, number: Option<usize>) {
        let Some((level, below)) = levels.split_first() else {
            *self = number.map_or(Self::Empty, Self::Block);
            return;
        };
        let mut table = match std::mem::take(self) {
            Self::Table(table) => table,
            _ => Box::new(Table {
                children: vec![Self::Empty; 1 << (level.bits * dimension)].into(),
                used: 0,
            }),
        };
        let child = &mut table.children[level.place(key)];
        table.used -= usize::from(!child.is_empty());
        child.set(below, dimension, key, number);
        table.used += usize::from(!child.is_empty());
        if table.used > 0 {
            *self = Self::Table(table);
        }
    }

    fn bytes(&self) -> usize {
        let children = if let Self::Table(table) = self { &table.children[..] } else { &[] };
        size_of::<Self>() + children.iter().map(Self::bytes).sum::<usize>()
    }
}
