//! Uniform Cartesian meshes.

use std::array::from_fn;
use std::ops::Range;

use summand_ir::{Axis, Extent, Frame};
use summand_math::{HostReal, Vector};

use crate::{Error, Result};

/// The most cells along an axis, which keeps every node index and its neighbours in an `i32`.
const MAX_CELLS: f64 = (1u32 << 28) as f64;

/// A box of equal cubic cells. Node `i` of an axis lies at `origin + i * spacing`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mesh<const D: usize> {
    spacing: f64,
    origin: [f64; D],
    /// The ends that were asked for.
    end: [f64; D],
    cells: [i32; D],
    periodic: [bool; D],
}

impl<const D: usize> Mesh<D> {
    /// The least mesh with this spacing that covers one range on each axis.
    pub fn new(spacing: f64, ranges: [Range<f64>; D]) -> Result<Self> {
        const { assert!(D >= 1 && D <= 3, "a mesh has 1, 2 or 3 dimensions") };
        if !(spacing.is_normal() && spacing > 0.0) {
            return Err(Error::Input(format!(
                "a mesh's spacing must be positive and finite, not {spacing}"
            )));
        }
        let mut cells = [0; D];
        for (axis, range) in ranges.iter().enumerate() {
            let count = (range.end - range.start) / spacing;
            if !(range.start.is_finite() && range.end.is_finite() && range.start < range.end) {
                return Err(Error::Input(format!(
                    "axis {axis} of the mesh, {range:?}, is empty or not finite"
                )));
            }
            if count > MAX_CELLS {
                return Err(Error::Input(format!(
                    "axis {axis} of the mesh has {count:.3e} cells, and at most {MAX_CELLS} can be indexed"
                )));
            }
            cells[axis] = whole_cells(range, spacing).unwrap_or(count.ceil()).max(1.0) as i32;
        }
        let (origin, end) =
            (ranges.clone().map(|range| range.start), ranges.map(|range| range.end));
        Ok(Self { spacing, origin, end, cells, periodic: [false; D] })
    }

    /// Makes the chosen axes periodic. Each must be a whole number of cells long.
    pub fn periodic(self, axes: [bool; D]) -> Result<Self> {
        for axis in (0..D).filter(|&axis| axes[axis]) {
            let range = self.origin[axis]..self.end[axis];
            if whole_cells(&range, self.spacing) != Some(self.cells[axis].into()) {
                return Err(Error::Input(format!(
                    "the periodic axis {axis}, {range:?}, is not a whole number of cells of {}",
                    self.spacing
                )));
            }
        }
        Ok(Self { periodic: axes, ..self })
    }

    /// The edge of a cell.
    pub fn spacing(&self) -> f64 {
        self.spacing
    }

    /// The position of node 0.
    pub fn origin(&self) -> Vector<f64, D> {
        Vector(self.origin)
    }

    /// The cells along each axis.
    pub fn cells(&self) -> [i32; D] {
        self.cells
    }

    /// The nodes along each axis: one more than the cells, unless the axis is periodic.
    pub fn shape(&self) -> [i32; D] {
        from_fn(|axis| self.cells[axis] + i32::from(!self.periodic[axis]))
    }

    /// Which axes are periodic.
    pub fn periodic_axes(&self) -> [bool; D] {
        self.periodic
    }

    /// The position of a node.
    pub fn position(&self, node: [i32; D]) -> Vector<f64, D> {
        Vector(from_fn(|axis| self.origin[axis] + f64::from(node[axis]) * self.spacing))
    }

    /// The nodes of the mesh, without the halo, with the last axis fastest.
    pub fn nodes(&self) -> impl Iterator<Item = [i32; D]> + use<D> {
        let shape = self.shape();
        std::iter::successors(Some([0; D]), move |&node| {
            let axis = (0..D).rfind(|&axis| node[axis] + 1 < shape[axis])?;
            Some(from_fn(
                |other| if other > axis { 0 } else { node[other] + i32::from(other == axis) },
            ))
        })
    }

    pub(crate) fn extent(&self) -> Extent {
        Extent {
            dimension: D,
            nodes: padded(self.shape(), 1),
            periodic: padded(self.periodic, false),
        }
    }

    /// How stencils of `width` nodes lie on this mesh, for positions of type `T`.
    pub(crate) fn frame<T: HostReal>(&self, width: usize) -> Result<Frame, String> {
        let rounded = |value: f64| T::literal(value).into();
        // Within this distance of zero, positions are at most a quarter of a cell apart.
        let resolved = 0.25 * self.spacing / T::EPSILON;
        let far_corner = self.position(self.cells).0;
        let mut frame = Frame::default();
        for (axis, &origin) in self.origin.iter().enumerate() {
            let end = far_corner[axis].max(self.end[axis]);
            let farthest = origin.abs().max(end.abs());
            let scale: f64 = rounded(1.0 / self.spacing);
            if farthest > resolved || !scale.is_normal() || !T::literal(farthest).is_finite() {
                return Err(format!(
                    "f{} positions cannot resolve cells of {} at a distance of {farthest} from zero",
                    T::BITS,
                    self.spacing
                ));
            }
            let laps =
                if self.periodic[axis] { resolved.min(MAX_CELLS * self.spacing) } else { 0.0 };
            frame[axis] = Axis {
                origin: rounded(origin),
                shift: rounded(
                    origin - rounded(origin) + (width as f64 - 2.0) / 2.0 * self.spacing,
                ),
                scale,
                low: rounded(origin - laps),
                high: rounded(end + laps),
            };
        }
        Ok(frame)
    }
}

/// The number of cells in a range, if it is whole but for rounding.
fn whole_cells(range: &Range<f64>, spacing: f64) -> Option<f64> {
    let count = (range.end - range.start) / spacing;
    // A spacing that has been through an `f32` must still count as dividing its range.
    let of_spacing = (count * f64::from(f32::EPSILON)).min(0.01);
    let of_ends = 4.0 * f64::EPSILON * range.start.abs().max(range.end.abs()) / spacing;
    ((count - count.round()).abs() <= of_spacing + of_ends).then(|| count.round())
}

pub(crate) fn padded<T: Copy, const D: usize>(values: [T; D], filler: T) -> [T; 3] {
    from_fn(|axis| values.get(axis).copied().unwrap_or(filler))
}
