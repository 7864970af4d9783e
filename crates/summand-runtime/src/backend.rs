//! What a back end provides: storage, and the running of kernels on it.
//!
//! Every access can fail and goes through the back end, so that one may queue launches and report
//! a fault at the next read, or keep only its share of a set.

use std::any::Any;
use std::ops::Range;

use summand_ir::passes::Log;
use summand_ir::{Bits, Extent, Failure, Frame, NodeIndex, Type, Verified};

use crate::{Error, Result};

/// Receives the scalars of the item at a place in the order of reading.
pub type Sink<'a> = &'a mut dyn FnMut(usize, &[Bits]);

/// Fills in the scalars of the item at a place in the order of writing.
pub type Source<'a> = &'a mut dyn FnMut(usize, &mut [Bits]);

/// A place where kernels run.
pub trait Backend: Send + Sync {
    /// A name for people.
    fn name(&self) -> String;

    /// An empty set of particles with these scalars.
    fn particles(&self, components: &[Type]) -> Result<Box<dyn ParticleStore>>;

    /// A grid with no active node.
    fn grid(&self, components: &[Type], shape: &GridShape) -> Result<Box<dyn GridStore>>;

    /// A table with these scalars, entry after entry.
    fn table(&self, scalars: Vec<Bits>) -> Result<Box<dyn TableStore>> {
        Ok(Box::new(scalars))
    }

    /// Compiles a recorded kernel, and describes each step in `log` if there is one.
    fn compile(&self, kernel: &Verified, log: Log<'_>) -> Result<Box<dyn Program>>;
}

/// A compiled kernel.
pub trait Program: Send {
    /// Runs the phases in order, up to the end of the first in which a check fails.
    fn launch(&mut self, launch: Launch<'_, '_>) -> Result<Option<Failure>>;
}

/// The data of one launch, in the order of the kernel's declarations.
pub struct Launch<'a, 'store> {
    /// The sets.
    pub sets: &'a mut [&'store mut SetStore],
    /// The tables, with `None` for the kernel's own.
    pub tables: &'a mut [Option<&'store mut dyn TableStore>],
    /// The geometry of each relation.
    pub frames: &'a [Frame],
    /// The value of each parameter.
    pub arguments: &'a [Bits],
}

/// The nodes of a grid and how to keep them.
#[derive(Clone, Debug)]
pub struct GridShape {
    /// Which nodes exist.
    pub extent: Extent,
    /// Nodes along the edge of a block.
    pub block: u32,
    /// Children along the edge of each level of pointer tables, from the blocks up.
    pub levels: Vec<u32>,
}

/// The storage of either kind of set.
pub enum SetStore {
    /// Of particles.
    Particles(Box<dyn ParticleStore>),
    /// Of a grid.
    Grid(Box<dyn GridStore>),
}

impl SetStore {
    /// The particles.
    ///
    /// # Panics
    /// If this is a grid.
    pub fn particles(&mut self) -> &mut dyn ParticleStore {
        match self {
            Self::Particles(store) => store.as_mut(),
            Self::Grid(_) => unreachable!("a grid was bound as particles"),
        }
    }

    /// The grid.
    ///
    /// # Panics
    /// If these are particles.
    pub fn grid(&mut self) -> &mut dyn GridStore {
        match self {
            Self::Grid(store) => store.as_mut(),
            Self::Particles(_) => unreachable!("particles were bound as a grid"),
        }
    }

    /// The back end's own type.
    ///
    /// # Panics
    /// If it is another. A launch only holds storage of its own device.
    pub fn downcast<T: Any>(&mut self) -> &mut T {
        let store: &mut dyn Any = match self {
            Self::Particles(store) => store.as_mut(),
            Self::Grid(store) => store.as_mut(),
        };
        store.downcast_mut().expect("storage of this back end")
    }
}

/// The storage of a particle set. Ids count up from 0 as particles are added.
pub trait ParticleStore: Any + Send {
    /// How many there are.
    fn count(&self) -> usize;

    /// Adds `count` particles, given scalar by scalar.
    fn append(&mut self, count: usize, scalars: &[Bits]) -> Result<()>;

    /// The ids, ascending.
    fn ids(&self) -> Result<Vec<u64>>;

    /// Reads some components of every particle. Places follow the ids.
    fn read(&self, components: Range<usize>, sink: Sink<'_>) -> Result<()>;

    /// Writes some components of every particle.
    fn write(&mut self, components: Range<usize>, source: Source<'_>) -> Result<()>;
}

/// The storage of a grid. Every index given is a node of its extent.
pub trait GridStore: Any + Send {
    /// The active nodes, ascending.
    fn active(&self) -> Result<Vec<NodeIndex>>;

    /// Keeps a box of nodes active until [`Self::release`].
    fn activate(&mut self, nodes: [Range<i32>; 3]) -> Result<()>;

    /// Leaves active only the nodes that sums keep so.
    fn release(&mut self) -> Result<()>;

    /// Reads some components of the given nodes.
    fn read(&self, nodes: &[NodeIndex], components: Range<usize>, sink: Sink<'_>) -> Result<()>;

    /// Writes some components of the given nodes, which are active.
    fn write(
        &mut self,
        nodes: &[NodeIndex],
        components: Range<usize>,
        source: Source<'_>,
    ) -> Result<()>;

    /// The bytes that hold nodes now.
    fn bytes(&self) -> usize;
}

/// The storage of a table.
pub trait TableStore: Any + Send {
    /// All scalars, entry after entry.
    fn read(&self) -> Result<Vec<Bits>>;
}

impl TableStore for Vec<Bits> {
    fn read(&self) -> Result<Vec<Bits>> {
        Ok(self.clone())
    }
}

/// Runs `action` on the tables of a back end that keeps them on the host, the kernel's own included.
pub fn with_host_tables<R>(
    declared: &[summand_ir::Table],
    given: &mut [Option<&mut dyn TableStore>],
    action: impl FnOnce(&mut [&mut Vec<Bits>]) -> R,
) -> R {
    let start = |table: &summand_ir::Table| match table.temporary {
        Some(reduce) => table.components.iter().map(|&ty| reduce.identity(ty)).collect(),
        None => Vec::new(),
    };
    let mut own: Vec<Vec<Bits>> = declared.iter().map(start).collect();
    let mut given = given.iter_mut();
    let tables = own.iter_mut().map(|own| match given.next() {
        Some(Some(store)) => (*store as &mut dyn Any).downcast_mut().expect("a table on the host"),
        _ => own,
    });
    action(&mut tables.collect::<Vec<_>>())
}

/// Asks the system for `bytes` at once and gives them back.
///
/// A system that overcommits grants any number of small requests and then kills the program, but
/// refuses a single one that it could never meet.
pub fn probe_memory(purpose: &'static str, bytes: u128) -> Result<()> {
    let mut probe = Vec::<u8>::new();
    let granted = usize::try_from(bytes).is_ok_and(|bytes| probe.try_reserve_exact(bytes).is_ok());
    // Or the optimiser would drop the request.
    std::hint::black_box(probe);
    if granted { Ok(()) } else { Err(Error::OutOfMemory { purpose, bytes }) }
}
