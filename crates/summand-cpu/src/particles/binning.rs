//! Keeps each particle in its tile. Nothing is sorted: only the particles that leave a tile move.

use bytemuck::Pod;
use summand_ir::{Bits, Frame, NodeIndex, Type};
use summand_math::HostReal;
use summand_runtime::Result;

use super::{Home, Outbox, Particles, Tile};
use crate::batch::{BATCH, Columns, Lanes, ones, view};
use crate::workers::Workers;

/// The rule that gives each particle its tile.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Binning {
    pub frame: Frame,
    pub dimension: usize,
    /// The logarithm of a tile's edge.
    pub shift: u32,
    /// The first component of the position.
    pub anchor: usize,
    pub ty: Type,
}

impl Binning {
    pub fn reads(&self, component: usize) -> bool {
        (self.anchor..self.anchor + self.dimension).contains(&component)
    }

    /// The first node of the stencil at this position, if there is one.
    pub fn first_node(&self, position: &[Bits]) -> Option<NodeIndex> {
        fn first<T: HostReal>(axis: &summand_ir::Axis, x: f64) -> Option<i32> {
            let x = T::literal(x);
            axis.holds(x).then(|| axis.coordinate(x, T::literal).floor().cast())
        }
        let mut node = [0; 3];
        for (axis, x) in position[..self.dimension].iter().enumerate() {
            let first = if self.ty == Type::F32 { first::<f32> } else { first::<f64> };
            node[axis] = first(&self.frame[axis], x.to_f64(self.ty))?;
        }
        Some(node)
    }

    /// The home of a particle with these scalars.
    pub fn home(&self, row: &[Bits]) -> Home {
        let first = self.first_node(&row[self.anchor..]);
        first.map_or(Home::Outside, |node| Home::Block(node.map(|axis| axis >> self.shift)))
    }

    /// Notes the particles of a batch that do not belong in its tile, counting from `first`.
    #[inline]
    pub fn find_leavers(
        &self,
        home: Home,
        columns: &Columns,
        batch: &[u8],
        live: usize,
        first: usize,
        leavers: &mut Vec<usize>,
    ) {
        let lanes = &columns.lanes[self.anchor..][..self.dimension];
        let staying = if self.ty == Type::F32 {
            self.staying::<f32>(home, lanes, batch)
        } else {
            self.staying::<f64>(home, lanes, batch)
        };
        leavers.extend(ones(!staying & ((1 << live) - 1)).map(|lane| first + lane));
    }

    #[inline]
    fn staying<T: HostReal + Pod>(&self, home: Home, lanes: &[Lanes], batch: &[u8]) -> u64 {
        let mut inside = [u32::MAX; BATCH];
        for (n, (axis, lanes)) in self.frame.iter().zip(lanes).enumerate() {
            let (low, high) = match home {
                Home::Block(key) => {
                    (f64::from(key[n] << self.shift), f64::from((key[n] + 1) << self.shift))
                }
                _ => (f64::NEG_INFINITY, f64::INFINITY),
            };
            let (low, high) = (T::literal(low), T::literal(high));
            for (inside, &x) in inside.iter_mut().zip(view::<T>(batch, lanes.offset, BATCH)) {
                let coordinate = axis.coordinate(x, T::literal);
                *inside &= 0u32.wrapping_sub(
                    (axis.holds(x) & (low <= coordinate) & (coordinate < high)).into(),
                );
            }
        }
        let inside = (0..BATCH).fold(0, |mask, lane| mask | inside[lane] & 1 << lane);
        match home {
            Home::Block(_) => inside.into(),
            Home::Outside => (!inside).into(),
            Home::Unsorted => 0,
        }
    }
}

impl Particles {
    /// Puts every particle in its tile under this rule.
    pub fn bin(&mut self, binning: Binning, workers: &Workers) -> Result<()> {
        let is_same = self.binning.take() == Some(binning);
        let first_doubtful = if is_same {
            self.tiles.partition_point(|tile| tile.home != Home::Unsorted)
        } else {
            0
        };
        let doubtful = &mut self.tiles[first_doubtful..];
        // In waves, so that few particles are held twice.
        let wave = (doubtful.iter().map(Tile::len).sum::<usize>() / 16).max(16 * Tile::USUAL);
        let mut homes: Vec<Home> = doubtful.iter().map(|tile| tile.home).collect();
        while !homes.is_empty() {
            let (mut count, mut chosen) = (0, Vec::new());
            let mut tiles = self.tiles.iter_mut().rev().peekable();
            while let Some(home) = homes.pop_if(|_| count < wave) {
                while tiles.next_if(|tile| tile.home > home).is_some() {}
                if let Some(tile) = tiles.next_if(|tile| tile.home == home) {
                    count += tile.len();
                    chosen.push(tile);
                }
            }
            chosen.reverse();
            let mut lists = vec![Vec::new(); workers.wanted(chosen.len(), count)];
            let outboxes = workers.run(&mut lists, &mut chosen, |leavers, tile| {
                leavers.clear();
                for (batch, data) in tile.data.chunks(self.columns.stride).enumerate() {
                    let live = (tile.len() - batch * BATCH).min(BATCH);
                    binning.find_leavers(
                        tile.home,
                        &self.columns,
                        data,
                        live,
                        batch * BATCH,
                        leavers,
                    );
                }
                (!leavers.is_empty())
                    .then(|| tile.evict(leavers, &self.columns, |row| Some(binning.home(row))))
            });
            self.deliver(&outboxes, workers)?;
            self.drop_empty_tiles();
        }
        self.binning = Some(binning);
        Ok(())
    }

    /// Adds particles to their tiles, in order.
    pub fn deliver(&mut self, outboxes: &[Outbox], workers: &Workers) -> Result<()> {
        let width = self.columns.lanes.len();
        let mut arrivals: Vec<(Home, Vec<(u64, &[Bits])>)> = Vec::new();
        let mut places = rustc_hash::FxHashMap::default();
        for outbox in outboxes {
            for (n, &(home, id)) in outbox.addresses.iter().enumerate() {
                let place = *places.entry(home).or_insert_with(|| {
                    arrivals.push((home, Vec::new()));
                    arrivals.len() - 1
                });
                arrivals[place].1.push((id, &outbox.scalars[n * width..][..width]));
            }
        }

        let known = self.tiles.len();
        for &(home, _) in &arrivals {
            if self.tiles[..known].binary_search_by_key(&home, |tile| tile.home).is_err() {
                self.tiles.push(Tile::new(home));
            }
        }
        if self.tiles.len() > known {
            self.tiles.sort_by_key(|tile| tile.home);
        }
        let mut tasks: Vec<_> = self
            .tiles
            .iter_mut()
            .filter_map(|tile| Some((&arrivals[*places.get(&tile.home)?].1, tile)))
            .collect();
        let count: usize = outboxes.iter().map(|outbox| outbox.addresses.len()).sum();
        let mut threads = vec![(); workers.wanted(tasks.len(), count * width)];
        let errors = workers.run(&mut threads, &mut tasks, |(), (arrivals, tile)| {
            let room = tile.make_room(arrivals.len(), &self.columns);
            room.map(|()| arrivals.iter().for_each(|&(id, row)| tile.push(id, row, &self.columns)))
                .err()
        });
        errors.into_iter().next().map_or(Ok(()), Err)
    }
}
