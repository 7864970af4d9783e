//! Keeps each particle in its tile. Nothing is sorted: only the particles that leave a tile move.

use std::array::from_fn;

use bytemuck::Pod;
use summand_ir::{Frame, NodeIndex, Type};
use summand_math::{HostReal, Number};
use summand_runtime::Result;

use super::{Fence, Home, Outbox, Particles, Tile};
use crate::batch::{BATCH, Columns, Lanes, view};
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
    #[inline]
    pub(super) fn first_node<T: HostReal>(
        &self,
        position: impl Fn(usize) -> T,
    ) -> Option<NodeIndex> {
        let mut node = [0; 3];
        for (n, axis) in self.frame.iter().enumerate().take(self.dimension) {
            // Without SSE4.1 in the build, `floor` is a call.
            let coordinate = Some(position(n))
                .filter(|&x| axis.holds(x))
                .map(|x| axis.coordinate(x, T::literal))?;
            let whole: i32 = coordinate.cast();
            node[n] = whole - i32::from(coordinate < whole.cast());
        }
        Some(node)
    }

    /// The first nodes of the lowest and of the highest stencils in a tile.
    pub fn span(&self, tile: &Tile, columns: &Columns) -> Option<[NodeIndex; 2]> {
        match self.ty {
            Type::F32 => self.span_in::<f32, 4>(tile, columns),
            _ => self.span_in::<f64, 2>(tile, columns),
        }
    }

    fn span_in<T: HostReal + Pod, const N: usize>(
        &self,
        tile: &Tile,
        columns: &Columns,
    ) -> Option<[NodeIndex; 2]> {
        let (whole, rest) = tile.data.split_at(tile.len() / BATCH * columns.stride);
        let mut ends = [[T::default(); 2]; 3];
        for (ends, lanes) in ends.iter_mut().zip(self.lanes(columns)) {
            let first = view::<T>(&tile.data, lanes.offset, 1)[0];
            let (mut low, mut high) = ([first; N], [first; N]);
            for batch in whole.chunks_exact(columns.stride) {
                for x in view::<[T; N]>(batch, lanes.offset, BATCH / N) {
                    (low, high) =
                        (from_fn(|n| low[n].smaller(x[n])), from_fn(|n| high[n].larger(x[n])));
                }
            }
            let rest = if rest.is_empty() {
                &[]
            } else {
                view::<T>(rest, lanes.offset, tile.len() % BATCH)
            };
            let all = rest.iter().chain(&low).chain(&high);
            *ends = all.fold([first; 2], |[low, high], &x| [low.smaller(x), high.larger(x)]);
        }
        Some([self.first_node(|axis| ends[axis][0])?, self.first_node(|axis| ends[axis][1])?])
    }

    pub(super) fn lanes<'a>(&self, columns: &'a Columns) -> &'a [Lanes] {
        &columns.lanes[self.anchor..][..self.dimension]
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
                let fence = Fence::new(&binning, tile.home, &self.columns);
                let batches = tile.data.chunks(self.columns.stride).zip(tile.ids.chunks(BATCH));
                for (number, (batch, ids)) in batches.enumerate() {
                    fence.find_leavers(batch, number * BATCH, ids, leavers);
                }
                (!leavers.is_empty()).then(|| tile.evict(leavers, &self.columns))
            });
            self.deliver(&outboxes, workers)?;
            self.tidy();
        }
        self.binning = Some(binning);
        Ok(())
    }

    /// Adds particles to their tiles, in order.
    pub fn deliver(&mut self, outboxes: &[Outbox], workers: &Workers) -> Result<()> {
        let width = self.columns.width();
        let mut arrivals: Vec<(Home, Vec<_>)> = Vec::new();
        let mut places = rustc_hash::FxHashMap::default();
        for outbox in outboxes {
            for (n, &(home, id)) in outbox.addresses.iter().enumerate() {
                let place = *places.entry(home).or_insert_with(|| {
                    arrivals.push((home, Vec::new()));
                    arrivals.len() - 1
                });
                arrivals[place].1.push((id, &outbox.words[n * width..][..width]));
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
        let refusals = workers.run(&mut threads, &mut tasks, |(), (arrivals, tile)| {
            if let Err(error) = tile.make_room(arrivals.len(), &self.columns) {
                return Some((error, *arrivals));
            }
            arrivals.iter().for_each(|&(id, words)| tile.receive(id, words, &self.columns));
            None
        });
        let Some((error, _)) = refusals.first() else { return Ok(()) };

        // Out of memory. The room that they left is still there, so none is lost.
        self.binning = None;
        let mut homeless = refusals.iter().flat_map(|refusal| refusal.1).peekable();
        for tile in &mut self.tiles {
            while let Some(&(id, words)) = homeless.next_if(|_| tile.has_room(&self.columns)) {
                tile.make_room(1, &self.columns)?;
                tile.receive(id, words, &self.columns);
            }
        }
        Err(error.clone())
    }
}
