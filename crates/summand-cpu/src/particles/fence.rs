//! Finds the particles that have left a tile.

use std::array::from_fn;

use bytemuck::cast;
use summand_ir::Type;
use summand_math::HostReal;
use wide::{f32x4, f64x2};

use super::{Binning, Home, Leaver};
use crate::batch::{BATCH, Columns, ones, prefetch, view};

/// The edge of a tile.
pub struct Fence<'a> {
    binning: &'a Binning,
    home: Home,
    /// Where each axis of the position lies in a batch.
    offsets: [usize; 3],
    /// On each axis, positions between these are in the tile for certain. As bits, in every lane.
    interior: [[f32x4; 2]; 3],
    inside: Inside,
}

/// Gives the lanes of a batch that are in the interior.
type Inside = fn(&Fence<'_>, &[u8]) -> u64;

/// The [`Inside`] with these vectors, in each dimension.
macro_rules! inside {
    ($vector:ty, $lanes:literal) => {{
        fn inside<const D: usize>(fence: &Fence<'_>, batch: &[u8]) -> u64 {
            const LANES: usize = $lanes;
            let x: [&[$vector]; D] =
                from_fn(|axis| view(batch, fence.offsets[axis], BATCH / LANES));
            (0..BATCH / LANES).fold(0, |all, n| {
                let between = |axis: usize| {
                    let [low, high]: [$vector; 2] = cast(fence.interior[axis]);
                    x[axis][n].simd_ge(low) & x[axis][n].simd_le(high)
                };
                let mask = (1..D).fold(between(0), |mask, axis| mask & between(axis));
                all | u64::from(mask.to_bitmask()) << (n * LANES)
            })
        }
        [inside::<1>, inside::<2>, inside::<3>]
    }};
}

impl<'a> Fence<'a> {
    pub fn new(binning: &'a Binning, home: Home, columns: &Columns) -> Self {
        let is_single = binning.ty == Type::F32;
        let epsilon = if is_single { f32::EPSILON.into() } else { f64::EPSILON };
        let interior = |n: usize| {
            let (axis, Home::Block(key)) = (binning.frame[n], home) else {
                return [f64::INFINITY, f64::NEG_INFINITY];
            };
            let [low, high] = [key[n], key[n] + 1].map(|tile| {
                axis.origin + axis.shift + f64::from(tile << binning.shift) / axis.scale
            });
            // More than all that rounding can do to a position's coordinate, or to these bounds.
            let margin =
                4.0 * epsilon * (axis.origin.abs() + axis.shift.abs() + low.abs() + high.abs());
            [(low + margin).max(axis.low), (high - margin).min(axis.high)]
        };
        let splat =
            |bound: f64| if is_single { f32x4::splat(bound as f32) } else { cast([bound; 2]) };
        let functions: [Inside; 3] = if is_single { inside!(f32x4, 4) } else { inside!(f64x2, 2) };
        let lanes = binning.lanes(columns);
        Self {
            binning,
            home,
            offsets: from_fn(|axis| lanes.get(axis).map_or(0, |lanes| lanes.offset)),
            interior: from_fn(|axis| interior(axis).map(splat)),
            inside: functions[binning.dimension - 1],
        }
    }

    /// Notes the particles of a batch that belong elsewhere. `first` is its place in the tile.
    #[inline]
    pub fn find_leavers(&self, batch: &[u8], first: usize, ids: &[u64], leavers: &mut Vec<Leaver>) {
        for lane in ones(!(self.inside)(self, batch) & ((1 << ids.len()) - 1)) {
            let home = match self.binning.ty {
                Type::F32 => self.home_of::<f32>(batch, lane),
                _ => self.home_of::<f64>(batch, lane),
            };
            if home != self.home {
                // Nothing else touches the ids, so they are far from the cache.
                prefetch(std::ptr::from_ref(&ids[lane]).cast());
                leavers.push(Leaver { place: first + lane, home: Some(home) });
            }
        }
    }

    fn home_of<T: HostReal + bytemuck::Pod>(&self, batch: &[u8], lane: usize) -> Home {
        let first =
            self.binning.first_node(|axis| view::<T>(batch, self.offsets[axis], BATCH)[lane]);
        first.map_or(Home::Outside, |node| Home::Block(node.map(|axis| axis >> self.binning.shift)))
    }
}
