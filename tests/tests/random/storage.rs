//! A program's data on a device.

use std::array::from_fn;
use std::marker::PhantomData;

use summand_ir::{Bits, Traced, TracedScalar};
use summand_math::Vector;
use summand_runtime::{
    Component, Device, Field, Fields, Float, Grid, Mesh, Particles, Positioned, Result, Slot, Table,
};

use crate::program::{self, ENTRY, Key, POSITION, Program, Rows, Type, columns};

pub const fn slot<F: Field>(mut column: usize) -> Slot<F> {
    Slot::next(&mut column)
}

/// A particle or a node, whose fields are known by number.
#[derive(Clone, Copy)]
pub struct Item<T, const D: usize>([Bits; POSITION + 3], PhantomData<T>);

impl<T: Float, const D: usize> Item<T, D> {
    pub fn types() -> Vec<Type> {
        columns(Traced::<T>::TYPE, D).iter().map(|kind| kind.ty).collect()
    }

    const WHOLE: Slot<Self> = slot(0);
}

impl<T: Float, const D: usize> Field for Item<T, D> {
    type Real = T;
    type Mesh = Mesh<D>;
    const LEN: usize = POSITION + D;

    fn describe(_: &str, components: &mut Vec<Component>) {
        let named = |(n, ty)| Component { name: format!("column {n}"), ty };
        components.extend(Self::types().into_iter().enumerate().map(named));
    }

    fn encode(&self, put: &mut impl FnMut(Bits)) {
        self.0[..Self::LEN].iter().copied().for_each(put);
    }

    fn decode(next: &mut impl FnMut() -> Bits) -> Self {
        Self(from_fn(|n| if n < Self::LEN { next() } else { Bits(0) }), PhantomData)
    }
}

impl<T: Float, const D: usize> Fields for Item<T, D> {
    type Slots = ();
    const SLOTS: () = ();
}

impl<T: Float, const D: usize> Positioned for Item<T, D> {
    type Position = Vector<T, D>;
    const POSITION: Slot<Vector<T, D>> = slot(POSITION);
}

pub type Entry = (f32, f64, i32, u32, bool);

fn from_rows<F: Field>(rows: &Rows, types: &[Type]) -> Vec<F> {
    let from_row = |row: &Vec<f64>| {
        let mut bits = types.iter().zip(row).map(|(&ty, &value)| Bits::real(ty, value));
        F::decode(&mut || bits.next().expect("a row is whole"))
    };
    rows.values().map(from_row).collect()
}

fn to_rows<F: Field>(keys: impl Iterator<Item = Key>, items: Vec<F>, types: &[Type]) -> Rows {
    let to_row = |item: F| {
        let mut row = Vec::new();
        item.encode(&mut |bits| row.push(bits.to_f64(types[row.len()])));
        row
    };
    keys.zip(items.into_iter().map(to_row)).collect()
}

pub struct Storage<T: Float, const D: usize> {
    pub particles: Vec<Particles<Item<T, D>>>,
    pub grids: Vec<Grid<Item<T, D>, Mesh<D>>>,
    pub tables: Vec<Table<Entry>>,
}

impl<T: Float, const D: usize> Storage<T, D> {
    pub fn new(device: &Device, program: &Program) -> Result<Self> {
        let types = Item::<T, D>::types();
        let mut storage = Self { particles: Vec::new(), grids: Vec::new(), tables: Vec::new() };
        for (escape, rows) in &program.particles {
            let mut particles = Particles::new(device, from_rows(rows, &types))?;
            particles.on_escape(*escape);
            storage.particles.push(particles);
        }
        for plan @ program::Grid { spacing, origin, periodic, layout, written, .. } in
            &program.grids
        {
            let ranges = from_fn(|axis| origin[axis]..origin[axis] + plan.length(axis));
            let mesh = Mesh::new(*spacing, ranges)?.periodic(from_fn(|axis| periodic[axis]))?;
            let mut grid = Grid::new(device, &mesh, layout.clone())?;
            let nodes = written.keys().map(|key| from_fn(|axis| key[axis]));
            grid.set_at(|()| Item::<T, D>::WHOLE, nodes, &from_rows(written, &types))?;
            storage.grids.push(grid);
        }
        for rows in &program.tables {
            storage.tables.push(Table::new(device, from_rows(rows, &ENTRY.map(|kind| kind.ty)))?);
        }
        Ok(storage)
    }

    /// The sets, then the tables.
    pub fn read(&self) -> Result<Vec<Rows>> {
        let (types, mut all) = (Item::<T, D>::types(), Vec::new());
        for particles in &self.particles {
            let keys = particles.ids()?.into_iter().map(|id| [id as i32, 0, 0]);
            all.push(to_rows(keys, particles.to_vec()?, &types));
        }
        for grid in &self.grids {
            let padded = |node: [i32; D]| from_fn(|axis| node.get(axis).copied().unwrap_or(0));
            let keys = grid.active_nodes()?.into_iter().map(padded);
            all.push(to_rows(keys, grid.get(|()| Item::<T, D>::WHOLE)?, &types));
        }
        for table in &self.tables {
            all.push(to_rows(
                (0..).map(|n| [n, 0, 0]),
                table.to_vec()?,
                &ENTRY.map(|kind| kind.ty),
            ));
        }
        Ok(all)
    }
}
