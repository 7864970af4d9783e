//! The IR's interpreter as a device.

use std::ops::Range;

use summand_ir::interpret::{self, Data, Node, Nodes, Particle, Row, World};
use summand_ir::passes::{Fusion, Pipeline};
use summand_ir::{Bits, Failure, NodeIndex, Type, Verified};

use crate::backend::{
    Backend, GridShape, GridStore, Launch, ParticleStore, Program, Sink, Source, probe_memory,
    with_host_tables,
};
use crate::{Device, Result};

/// A device that runs kernels one statement and one item at a time, without optimising them.
///
/// It is hundreds of times slower than the CPU, and serves to check other devices.
pub fn interpreter() -> Device {
    Device::new(Interpreter)
}

struct Interpreter;

impl Backend for Interpreter {
    fn name(&self) -> String {
        "interpreter".into()
    }

    fn particles(&self, components: &[Type]) -> Result<Box<dyn ParticleStore>> {
        Ok(Box::new(Store {
            data: Data::Particles(Vec::new()),
            width: components.len(),
            next_id: 0,
        }))
    }

    fn grid(&self, components: &[Type], shape: &GridShape) -> Result<Box<dyn GridStore>> {
        let nodes = Nodes { extent: shape.extent, active: [].into(), expired: [].into() };
        Ok(Box::new(Store { data: Data::Grid(nodes), width: components.len(), next_id: 0 }))
    }

    fn compile(
        &self,
        kernel: &Verified,
        log: summand_ir::passes::Log<'_>,
    ) -> Result<Box<dyn Program>> {
        Ok(Box::new(Interpreted(Pipeline::scheduled(kernel, Fusion::Separate, log)?.finish()?)))
    }
}

struct Interpreted(Verified);

impl Program for Interpreted {
    fn launch(&mut self, launch: Launch<'_, '_>) -> Result<Option<Failure>> {
        let Launch { sets, tables, frames, arguments } = launch;
        Ok(with_host_tables(&self.0.tables, tables, |tables| {
            let mut sets: Vec<_> =
                sets.iter_mut().map(|set| &mut set.downcast::<Store>().data).collect();
            interpret::run(&self.0, &mut World { sets: &mut sets, tables, frames, arguments })
        }))
    }
}

struct Store {
    data: Data,
    width: usize,
    next_id: u64,
}

/// Borrows the variant of [`Data`] that a store was made with.
macro_rules! data {
    ($variant:ident, $data:expr) => {
        match $data {
            Data::$variant(data) => data,
            _ => unreachable!("a store keeps its kind"),
        }
    };
}

impl ParticleStore for Store {
    fn count(&self) -> usize {
        data!(Particles, &self.data).len()
    }

    fn append(&mut self, count: usize, scalars: &[Bits]) -> Result<()> {
        for n in 0..count {
            let row = Row(scalars[n * self.width..][..self.width].to_vec());
            data!(Particles, &mut self.data).push(Particle { id: self.next_id, row });
            self.next_id += 1;
        }
        Ok(())
    }

    fn ids(&self) -> Result<Vec<u64>> {
        Ok(data!(Particles, &self.data).iter().map(|particle| particle.id).collect())
    }

    fn read(&self, components: Range<usize>, sink: Sink<'_>) -> Result<()> {
        for (place, particle) in data!(Particles, &self.data).iter().enumerate() {
            sink(place, &particle.row.0[components.clone()]);
        }
        Ok(())
    }

    fn write(&mut self, components: Range<usize>, source: Source<'_>) -> Result<()> {
        for (place, particle) in data!(Particles, &mut self.data).iter_mut().enumerate() {
            source(place, particle.row.slice_mut(components.clone()));
        }
        Ok(())
    }
}

impl GridStore for Store {
    fn active(&self) -> Result<Vec<NodeIndex>> {
        Ok(data!(Grid, &self.data).active.keys().copied().collect())
    }

    fn activate(&mut self, nodes: [Range<i32>; 3]) -> Result<()> {
        let count: u128 = nodes.iter().map(|range| range.len() as u128).product();
        probe_memory("a grid", count * size_of::<Node>() as u128)?;
        for index in summand_ir::nodes_in(nodes) {
            data!(Grid, &mut self.data).active.entry(index).or_default().pinned = true;
        }
        Ok(())
    }

    fn release(&mut self) -> Result<()> {
        let grid = data!(Grid, &mut self.data);
        grid.active.values_mut().for_each(|node| node.pinned = false);
        grid.drop_inactive();
        Ok(())
    }

    fn read(&self, nodes: &[NodeIndex], components: Range<usize>, sink: Sink<'_>) -> Result<()> {
        let grid = data!(Grid, &self.data);
        for (place, &node) in nodes.iter().enumerate() {
            sink(
                place,
                &components.clone().map(|component| grid.get(node, component)).collect::<Vec<_>>(),
            );
        }
        Ok(())
    }

    fn write(
        &mut self,
        nodes: &[NodeIndex],
        components: Range<usize>,
        source: Source<'_>,
    ) -> Result<()> {
        let grid = data!(Grid, &mut self.data);
        for (place, &node) in nodes.iter().enumerate() {
            source(place, grid.active.entry(node).or_default().row.slice_mut(components.clone()));
        }
        Ok(())
    }

    fn bytes(&self) -> usize {
        data!(Grid, &self.data).active.len() * (size_of::<Node>() + self.width * size_of::<Bits>())
    }
}
