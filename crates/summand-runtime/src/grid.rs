//! Fields on the nodes of a mesh.

use std::array::from_fn;
use std::marker::PhantomData;

use summand_ir::NodeIndex;

use crate::backend::{GridShape, SetStore};
use crate::field::{components_of, decode, encode, types_of};
use crate::mesh::padded;
use crate::staging::SetBinding;
use crate::{Device, Error, Field, Fields, Layout, Mesh, Result, Slot};

/// The fields of `N` on the nodes of a mesh and of a halo around it. All start as zero.
///
/// The dimension is that of the first vector or matrix in `N`. Where `N` has none, or another,
/// name the mesh's type: `Grid<Heat, Mesh<2>>`.
pub struct Grid<N: Fields, M = <N as Field>::Mesh> {
    pub(crate) binding: SetBinding,
    pub(crate) block: u8,
    mesh: M,
    dense: bool,
    fields: PhantomData<fn() -> N>,
}

impl<N: Fields, const D: usize> Grid<N, Mesh<D>> {
    /// A grid on a device, with a layout such as `Dense` or `Pointer`.
    pub fn new(device: &Device, mesh: &Mesh<D>, layout: impl Into<Layout>) -> Result<Self> {
        let layout = layout.into();
        let (block, levels) = layout.sizes(D)?;
        let (extent, components) = (mesh.extent(), components_of::<N>());
        let mut store =
            device.backend().grid(&types_of(&components), &GridShape { extent, block, levels })?;
        if layout.dense {
            store.activate(from_fn(|axis| extent.span(axis)))?;
        }
        let binding = SetBinding::new(device, SetStore::Grid(store), components);
        Ok(Self {
            binding,
            block: block as u8,
            mesh: *mesh,
            dense: layout.dense,
            fields: PhantomData,
        })
    }

    /// The mesh.
    pub fn mesh(&self) -> &Mesh<D> {
        &self.mesh
    }

    /// The active nodes, halo included, with the last axis fastest.
    pub fn active_nodes(&self) -> Result<Vec<[i32; D]>> {
        let nodes = self.binding.store.lock().grid().active()?;
        Ok(nodes.into_iter().map(|node| from_fn(|axis| node[axis])).collect())
    }

    /// Keeps nodes active, whether or not sums reach them, until [`Self::release`].
    pub fn activate(&mut self, nodes: impl IntoIterator<Item = [i32; D]>) -> Result<()> {
        let nodes = self.resolve(nodes)?;
        self.activate_resolved(&nodes)
    }

    /// Undoes [`Self::activate`] on a sparse grid. The nodes that no sum keeps active become zero.
    pub fn release(&mut self) -> Result<()> {
        if self.dense { Ok(()) } else { self.binding.store.lock().grid().release() }
    }

    /// One field of the active nodes, in the order of [`Self::active_nodes`].
    pub fn get<T: Field>(&self, field: impl FnOnce(N::Slots) -> Slot<T>) -> Result<Vec<T>> {
        self.get_at(field, self.active_nodes()?)
    }

    /// One field of the given nodes, such as `mesh.nodes()`. An inactive node reads as zero.
    pub fn get_at<T: Field>(
        &self,
        field: impl FnOnce(N::Slots) -> Slot<T>,
        nodes: impl IntoIterator<Item = [i32; D]>,
    ) -> Result<Vec<T>> {
        let (nodes, components) = (self.resolve(nodes)?, field(N::SLOTS).components());
        let mut values = vec![decode(&[]); nodes.len()];
        self.binding
            .store
            .lock()
            .grid()
            .read(&nodes, components, &mut |place, row| values[place] = decode(row))?;
        Ok(values)
    }

    /// Overwrites one field of the active nodes, in the order of [`Self::active_nodes`].
    pub fn set<T: Field>(
        &mut self,
        field: impl FnOnce(N::Slots) -> Slot<T>,
        values: &[T],
    ) -> Result<()> {
        let nodes = self.binding.store.lock().grid().active()?;
        one_each(&nodes, values)?;
        self.write(field(N::SLOTS), &nodes, values)
    }

    /// [Activates](Self::activate) the given nodes, and overwrites one field of them.
    pub fn set_at<T: Field>(
        &mut self,
        field: impl FnOnce(N::Slots) -> Slot<T>,
        nodes: impl IntoIterator<Item = [i32; D]>,
        values: &[T],
    ) -> Result<()> {
        let nodes = self.resolve(nodes)?;
        one_each(&nodes, values)?;
        self.activate_resolved(&nodes)?;
        self.write(field(N::SLOTS), &nodes, values)
    }

    /// The memory that holds nodes now.
    pub fn bytes(&self) -> usize {
        self.binding.store.lock().grid().bytes()
    }

    fn resolve(&self, nodes: impl IntoIterator<Item = [i32; D]>) -> Result<Vec<NodeIndex>> {
        let extent = self.mesh.extent();
        let beyond = |node| {
            Error::Input(format!(
                "node {node:?} is beyond the halo of a mesh of {:?} nodes",
                self.mesh.shape()
            ))
        };
        nodes
            .into_iter()
            .map(|node| extent.node(padded(node, 0)).ok_or_else(|| beyond(node)))
            .collect()
    }

    fn activate_resolved(&mut self, nodes: &[NodeIndex]) -> Result<()> {
        let mut store = self.binding.store.lock();
        nodes.iter().try_for_each(|node| store.grid().activate(node.map(|index| index..index + 1)))
    }

    fn write<T: Field>(&mut self, slot: Slot<T>, nodes: &[NodeIndex], values: &[T]) -> Result<()> {
        self.binding
            .store
            .lock()
            .grid()
            .write(nodes, slot.components(), &mut |place, row| encode(&values[place], row))
    }
}

fn one_each<T>(nodes: &[NodeIndex], values: &[T]) -> Result<()> {
    if nodes.len() == values.len() {
        return Ok(());
    }
    Err(Error::Input(format!("{} values were given for {} nodes", values.len(), nodes.len())))
}

impl<N: Fields, M: std::fmt::Debug> std::fmt::Debug for Grid<N, M> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Grid").field("mesh", &self.mesh).finish_non_exhaustive()
    }
}
