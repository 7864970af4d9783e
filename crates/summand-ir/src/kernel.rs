//! A kernel: its declarations and its instructions.

use std::ops::{Index, Range};

use crate::{Bits, Column, Domain, Inst, Op, Reduce, Type, Value};

/// What the items of a set are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SetKind {
    /// Particles.
    Particles,
    /// The nodes of a grid.
    Grid {
        /// 1, 2 or 3.
        dimension: u8,
        /// Nodes along one edge of a block. It changes the code, never the result.
        block: u8,
    },
}

/// A particle set or a grid.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Set {
    /// Particles or nodes.
    pub kind: SetKind,
    /// The scalars of one item: the user's, then scratch that lasts for one launch.
    pub components: Vec<Type>,
}

/// An array that kernels index.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Table {
    /// The scalars of one entry.
    pub components: Vec<Type>,
    /// Set if the table is the kernel's own: one entry, which starts as this reduction of nothing.
    pub temporary: Option<Reduce>,
}

/// The pairs that a sum runs over. Neighbours and stored lists will be further variants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    /// Each particle with a cube of nodes around it.
    Stencil {
        /// The particle set.
        particles: u32,
        /// The grid.
        grid: u32,
        /// Nodes along one edge of the cube.
        width: u8,
        /// The first component of the position.
        position: u32,
        /// The first component of the position as it was when the weights were taken.
        anchor: u32,
    },
}

/// One scalar that a phase sums into nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Channel {
    /// The type of the terms.
    pub ty: Type,
    /// How they combine.
    pub reduce: Reduce,
}

/// A program over particle sets, grids and tables.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Kernel {
    /// The sets that it is launched on.
    pub sets: Vec<Set>,
    /// The tables that it is launched on, and its own.
    pub tables: Vec<Table>,
    /// The relations between its sets.
    pub relations: Vec<Relation>,
    /// What it sums into nodes.
    pub channels: Vec<Channel>,
    /// The instructions of all phases.
    pub insts: Vec<Inst>,
}

impl Index<Value> for Kernel {
    type Output = Inst;

    #[inline]
    fn index(&self, value: Value) -> &Inst {
        &self.insts[value.index()]
    }
}

impl Kernel {
    /// The same declarations with no instructions.
    pub fn without_code(&self) -> Self {
        Self {
            sets: self.sets.clone(),
            tables: self.tables.clone(),
            relations: self.relations.clone(),
            channels: self.channels.clone(),
            insts: Vec::new(),
        }
    }

    /// The instructions in `range`, with their values.
    pub fn walk(&self, range: Range<usize>) -> impl DoubleEndedIterator<Item = (Value, Inst)> {
        range.map(|at| (Value(at as u32), self.insts[at]))
    }

    /// The instructions of each phase, from its marker on.
    pub fn phases(&self) -> Vec<(Domain, Range<usize>)> {
        let mut phases: Vec<(Domain, Range<usize>)> = Vec::new();
        for (at, inst) in self.insts.iter().enumerate() {
            match (inst.op.phase(), phases.last_mut()) {
                (Some(domain), _) => phases.push((domain, at..at + 1)),
                (None, Some((_, range))) => range.end = at + 1,
                (None, None) => {}
            }
        }
        phases
    }

    /// For each region's opener and each [`Op::Else`], the position of the marker that ends it.
    ///
    /// An [`Op::If`] is ended by its [`Op::Else`].
    pub fn closers(&self) -> Vec<usize> {
        let (mut closers, mut open) = (vec![0; self.insts.len()], Vec::new());
        for (at, inst) in self.insts.iter().enumerate() {
            if matches!(inst.op, Op::Else | Op::End)
                && let Some(opener) = open.pop()
            {
                closers[opener] = at;
            }
            if inst.op.opens_region() || inst.op == Op::Else {
                open.push(at);
            }
        }
        closers
    }

    /// Whether each value is computed from constants and parameters alone.
    pub fn uniform_values(&self) -> Vec<bool> {
        let mut uniform: Vec<bool> = Vec::with_capacity(self.insts.len());
        for inst in &self.insts {
            let scalar = inst.is_arithmetic();
            uniform.push(scalar && inst.operands().iter().all(|operand| uniform[operand.index()]));
        }
        uniform
    }

    /// The set whose items a phase runs over.
    pub fn set_of(&self, domain: Domain) -> Option<u32> {
        match domain {
            Domain::Once => None,
            Domain::Items(set) => Some(set),
            Domain::Outside(relation) => {
                let Relation::Stencil { particles, .. } = self.relations[relation as usize];
                Some(particles)
            }
        }
    }

    /// The position after the instruction at `at`, and after the region and phis that it opens.
    pub fn after(&self, closers: &[usize], at: usize) -> usize {
        if !self.insts[at].op.opens_region() {
            return at + 1;
        }
        let mut end = closers[at];
        if self.insts[end].op == Op::Else {
            end = closers[end];
        }
        end + 1 + self.insts[end + 1..].iter().take_while(|inst| inst.op == Op::Phi).count()
    }

    /// The dimension of a grid, or 0 for a particle set.
    pub fn dimension(&self, set: u32) -> usize {
        match self.sets[set as usize].kind {
            SetKind::Particles => 0,
            SetKind::Grid { dimension, .. } => dimension.into(),
        }
    }

    /// The relation of an [`Op::Stencil`].
    pub fn relation_of(&self, stencil: Value) -> (u32, Relation) {
        let Op::Stencil(relation) = self[stencil].op else {
            unreachable!("the verifier demands a stencil")
        };
        (relation, self.relations[relation as usize])
    }

    /// The type of a column.
    pub fn type_of(&self, column: Column) -> Type {
        self.sets[column.set as usize].components[column.component as usize]
    }

    /// The value of a constant.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<Bits> {
        match self.insts.get(value.index())?.op {
            Op::Const(bits) => Some(Bits(bits)),
            _ => None,
        }
    }

    /// The values of an [`Op::Row`], and whether it is under an [`Op::Ramp`].
    pub fn row(&self, row: Value) -> (Vec<Value>, bool) {
        let ramp = self[row].op == Op::Ramp;
        let first = if ramp { self[row].args[0] } else { row };
        let links =
            std::iter::successors(Some(first), |&link| self[link].operands().get(1).copied());
        (links.map(|link| self[link].args[0]).collect(), ramp)
    }
}
