//! A particle set's storage: tiles, each with the particles whose stencils start in one block.

mod binning;
mod fence;
mod tile;

use std::ops::Range;

use summand_ir::{Bits, Type};
use summand_runtime::Result;
use summand_runtime::backend::{ParticleStore, Sink, Source};

pub use self::binning::Binning;
pub use self::fence::Fence;
pub use self::tile::{Home, Leaver, Outbox, Tile};
use crate::batch::Columns;

pub struct Particles {
    pub columns: Columns,
    /// In the order of their homes.
    pub tiles: Vec<Tile>,
    /// The rule by which every tile that is not unsorted holds its particles.
    pub binning: Option<Binning>,
    /// The number of components that are the user's.
    pub stored: usize,
    next_id: u64,
}

impl Particles {
    pub fn new(components: &[Type]) -> Self {
        let columns = Columns::new(components);
        Self { columns, tiles: Vec::new(), binning: None, stored: components.len(), next_id: 0 }
    }

    /// Makes room for a kernel's scratch.
    pub fn adopt(&mut self, components: &[Type]) -> Result<()> {
        self.binning.take_if(|binning| binning.anchor >= self.stored);
        self.columns.adopt(components, self.tiles.iter_mut().map(|tile| &mut tile.data))
    }

    /// Gives back the storage of the particles that have moved.
    pub fn tidy(&mut self) {
        self.tiles.retain(|tile| tile.len() > 0);
        self.tiles.iter_mut().for_each(|tile| tile.trim(&self.columns));
    }

    /// Maps an id to its place among the ids.
    fn places(&self) -> Result<impl Fn(u64) -> usize + use<>> {
        let has_gaps = self.count() as u64 != self.next_id;
        let ids = has_gaps.then(|| self.ids()).transpose()?;
        Ok(move |id| {
            ids.as_ref().map_or(id as usize, |ids| ids.partition_point(|&other| other < id))
        })
    }
}

impl ParticleStore for Particles {
    fn count(&self) -> usize {
        self.tiles.iter().map(Tile::len).sum()
    }

    fn append(&mut self, count: usize, scalars: &[Bits]) -> Result<()> {
        if self
            .tiles
            .last()
            .is_none_or(|last| last.home != Home::Unsorted || last.len() + count > Tile::USUAL)
        {
            self.tiles.push(Tile::new(Home::Unsorted));
        }
        let tile = self.tiles.last_mut().expect("there is an unsorted tile");
        tile.make_room(count, &self.columns)?;
        for n in 0..count {
            tile.push(self.next_id, &scalars[n * self.stored..][..self.stored], &self.columns);
            self.next_id += 1;
        }
        Ok(())
    }

    fn ids(&self) -> Result<Vec<u64>> {
        let mut ids: Vec<u64> = self.tiles.iter().flat_map(|tile| &tile.ids).copied().collect();
        ids.sort_unstable();
        Ok(ids)
    }

    fn read(&self, components: Range<usize>, sink: Sink<'_>) -> Result<()> {
        let (place, mut row) = (self.places()?, vec![Bits(0); components.len()]);
        for tile in &self.tiles {
            for (item, &id) in tile.ids.iter().enumerate() {
                self.columns.read(&tile.data, item, components.start, &mut row);
                sink(place(id), &row);
            }
        }
        Ok(())
    }

    fn write(&mut self, components: Range<usize>, source: Source<'_>) -> Result<()> {
        let (place, mut row) = (self.places()?, vec![Bits(0); components.len()]);
        self.binning
            .take_if(|binning| components.clone().any(|component| binning.reads(component)));
        for tile in &mut self.tiles {
            for (item, &id) in tile.ids.iter().enumerate() {
                source(place(id), &mut row);
                self.columns.write(&mut tile.data, item, components.start, &row);
            }
        }
        Ok(())
    }
}
