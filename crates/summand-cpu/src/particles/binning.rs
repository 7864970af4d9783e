//! Keeps each particle in its tile. Nothing is sorted: only the particles that leave a tile move.

use std::ops::Range;

use bytemuck::Pod;
use summand_ir::{Frame, NodeIndex, Type};
use summand_math::{HostReal, Number};
use summand_runtime::Result;

use super::{Home, Leaver, Outbox, Particles, Tile};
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
    #[inline]
    fn first_node<T: HostReal>(&self, position: impl Fn(usize) -> T) -> Option<NodeIndex> {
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
        fn span<T: Compare>(
            binning: &Binning,
            tile: &Tile,
            columns: &Columns,
        ) -> Option<[NodeIndex; 2]> {
            let mut ends = [[T::default(); 2]; 3];
            for (ends, lanes) in ends.iter_mut().zip(binning.lanes(columns)) {
                let first = view::<T>(&tile.data, lanes.offset, 1)[0];
                let whole = tile.data.chunks(columns.stride).take(tile.len() / BATCH);
                let whole = whole.map(|batch| T::extremes(view(batch, lanes.offset, BATCH)));
                let rest = view(
                    &tile.data,
                    tile.data.len() - columns.stride + lanes.offset,
                    tile.len() % BATCH,
                );
                let all = whole.chain(rest.iter().map(|&x| [x; 2]));
                *ends = all.fold([first; 2], |a, b| [a[0].smaller(b[0]), a[1].larger(b[1])]);
            }
            Some([
                binning.first_node(|axis| ends[axis][0])?,
                binning.first_node(|axis| ends[axis][1])?,
            ])
        }
        if self.ty == Type::F32 {
            span::<f32>(self, tile, columns)
        } else {
            span::<f64>(self, tile, columns)
        }
    }

    fn lanes<'a>(&self, columns: &'a Columns) -> &'a [Lanes] {
        &columns.lanes[self.anchor..][..self.dimension]
    }

    /// Prepares to look for the particles that have left a tile.
    pub fn fence<'a>(&'a self, home: Home, columns: &'a Columns) -> Fence<'a> {
        let epsilon = if self.ty == Type::F32 { f32::EPSILON.into() } else { f64::EPSILON };
        let interior = std::array::from_fn(|n| {
            let (axis, Home::Block(key)) = (self.frame[n], home) else {
                return [f64::INFINITY, f64::NEG_INFINITY];
            };
            let [low, high] = [key[n], key[n] + 1]
                .map(|tile| axis.origin + axis.shift + f64::from(tile << self.shift) / axis.scale);
            // More than all that rounding can do to a position's coordinate, or to these bounds.
            let margin =
                4.0 * epsilon * (axis.origin.abs() + axis.shift.abs() + low.abs() + high.abs());
            [(low + margin).max(axis.low), (high - margin).min(axis.high)]
        });
        Fence { binning: self, home, lanes: self.lanes(columns), interior }
    }
}

/// The edge of a tile.
pub struct Fence<'a> {
    binning: &'a Binning,
    home: Home,
    lanes: &'a [Lanes],
    /// On each axis, positions between these are in the tile for certain.
    interior: [[f64; 2]; 3],
}

impl Fence<'_> {
    /// Notes the particles of a batch that belong elsewhere. `places` are theirs in the tile.
    #[inline]
    pub fn find_leavers(&self, batch: &[u8], places: Range<usize>, leavers: &mut Vec<Leaver>) {
        match self.binning.ty {
            Type::F32 => self.find::<f32>(batch, places, leavers),
            _ => self.find::<f64>(batch, places, leavers),
        }
    }

    #[inline]
    fn find<T: Compare>(&self, batch: &[u8], places: Range<usize>, leavers: &mut Vec<Leaver>) {
        let positions = |axis: usize| view::<T>(batch, self.lanes[axis].offset, BATCH);
        let inside = (0..self.lanes.len()).fold(u64::MAX, |all, axis| {
            all & T::between(positions(axis), self.interior[axis].map(T::literal))
        });
        for lane in ones(!inside & ((1 << places.len()) - 1)) {
            let first = self.binning.first_node(|axis| positions(axis)[lane]);
            let home = first.map_or(Home::Outside, |node| {
                Home::Block(node.map(|axis| axis >> self.binning.shift))
            });
            if home != self.home {
                leavers.push(Leaver { place: places.start + lane, home: Some(home) });
            }
        }
    }
}

trait Compare: HostReal + Pod {
    /// One bit for each value that lies in a closed range.
    fn between(values: &[Self], range: [Self; 2]) -> u64;

    /// The least and the greatest of a batch's values.
    fn extremes(values: &[Self]) -> [Self; 2];
}

macro_rules! compare {
    ($scalar:ty, $vector:ty, $lanes:literal) => {
        impl Compare for $scalar {
            #[inline]
            fn between(values: &[Self], range: [Self; 2]) -> u64 {
                let [low, high] = range.map(<$vector>::splat);
                let vectors =
                    values.as_chunks::<$lanes>().0.iter().map(|&lanes| <$vector>::from(lanes));
                let masks = vectors.map(|x| (x.simd_ge(low) & x.simd_le(high)).to_bitmask());
                masks.rev().fold(0, |all, mask| all << $lanes | u64::from(mask))
            }

            #[inline]
            fn extremes(values: &[Self]) -> [Self; 2] {
                let vectors =
                    || values.as_chunks::<$lanes>().0.iter().map(|&lanes| <$vector>::from(lanes));
                let low = vectors().reduce(<$vector>::fast_min).unwrap_or_default().to_array();
                let high = vectors().reduce(<$vector>::fast_max).unwrap_or_default().to_array();
                [
                    low.into_iter().fold(low[0], Self::smaller),
                    high.into_iter().fold(high[0], Self::larger),
                ]
            }
        }
    };
}
compare!(f32, wide::f32x4, 4);
compare!(f64, wide::f64x2, 2);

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
                let fence = binning.fence(tile.home, &self.columns);
                for (first, batch) in
                    (0..).step_by(BATCH).zip(tile.data.chunks(self.columns.stride))
                {
                    fence.find_leavers(batch, first..tile.len().min(first + BATCH), leavers);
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
        let mut arrivals: Vec<(Home, Vec<(u64, &[u32])>)> = Vec::new();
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
