//! The shape of a grid and the placing of stencils on it, which a launch supplies.

use std::ops::Range;

use summand_math::{HostReal, Real};

/// The index of a node. Axes beyond the dimension are zero.
pub type NodeIndex = [i32; 3];

/// Nodes beyond each end of an axis that is not periodic.
pub const HALO: i32 = 4;

/// The most nodes along one edge of a stencil. The halo holds such a stencil.
pub const MAX_WIDTH: usize = 2 * HALO as usize;

/// The nodes of a box, with the last axis fastest.
pub fn nodes_in([x, y, z]: [Range<i32>; 3]) -> impl Iterator<Item = NodeIndex> {
    let plane = move |x| {
        let z = z.clone();
        y.clone().flat_map(move |y| z.clone().map(move |z| [x, y, z]))
    };
    x.flat_map(plane)
}

/// Which nodes a grid has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    /// 1, 2 or 3.
    pub dimension: usize,
    /// The nodes of the mesh along each axis, from index 0.
    pub nodes: [i32; 3],
    /// Whether the node after the last is the first.
    pub periodic: [bool; 3],
}

impl Extent {
    /// The indices along an axis, halo included.
    pub fn span(&self, axis: usize) -> Range<i32> {
        let halo = if axis >= self.dimension || self.periodic[axis] { 0 } else { HALO };
        -halo..self.nodes[axis] + halo
    }

    /// Brings an index on a periodic axis into the mesh.
    #[inline]
    pub fn wrap(&self, axis: usize, index: i32) -> i32 {
        let is_beyond = !(0..self.nodes[axis]).contains(&index);
        if self.periodic[axis] && is_beyond { index.rem_euclid(self.nodes[axis]) } else { index }
    }

    /// The node that an index names, unless it is beyond the halo.
    #[inline]
    pub fn node(&self, index: NodeIndex) -> Option<NodeIndex> {
        let node = std::array::from_fn(|axis| self.wrap(axis, index[axis]));
        (0..3).all(|axis| self.span(axis).contains(&node[axis])).then_some(node)
    }
}

/// Turns positions along one axis into stencils. Every number is exact in the positions' precision.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Axis {
    /// The mesh's origin.
    pub origin: f64,
    /// What rounding took from the origin, plus the distance by which stencils trail particles.
    pub shift: f64,
    /// Cells per unit of length.
    pub scale: f64,
    /// The least position that has a stencil.
    pub low: f64,
    /// The greatest.
    pub high: f64,
}

impl Axis {
    /// The coordinate whose floor is the index of the stencil's first node.
    ///
    /// Kernels and binning must agree to the bit, so nothing here can be fused into an FMA.
    #[inline]
    pub fn coordinate<S: Real>(&self, x: S, lift: impl Fn(f64) -> S) -> S {
        ((x - lift(self.origin)) - lift(self.shift)) * lift(self.scale)
    }

    /// Whether a position has a stencil. NaN has none.
    #[inline]
    pub fn holds<T: HostReal>(&self, x: T) -> bool {
        (T::literal(self.low) <= x) & (x <= T::literal(self.high))
    }
}

/// The axes of a relation's mesh. Those beyond the dimension are the default.
pub type Frame = [Axis; 3];
