//! Random meshes, particles and tables.
//!
//! Positions and spacings are short binary fractions. So every device finds the same stencil, even
//! for the particles that lie on a knot or on the mesh's edge.

use std::array::from_fn;

use fastrand::Rng;
use summand_runtime::{Escape, Layout};

use super::{Dice, TABLE_LENGTH};
use crate::program::*;

/// Positions are multiples of a cell of the first grid divided by this.
pub const STEPS_IN_A_CELL: i32 = 16;

/// A program without kernels. With `crowd`, its first set has that many particles.
///
/// A narrow scene is a few cells long and mostly sparse, so that far reads meet nodes that come and go.
pub fn scene(rng: &mut Rng, crowd: Option<usize>, is_narrow: bool) -> Program {
    let dimension = rng.usize(1..=if is_narrow { 2 } else { 3 });
    let position = rng.pick(&[Type::F32, Type::F64]);
    let kinds = columns(position, dimension);
    let spacing = rng.pick(&[0.25, 0.5, 1.0, 2.0]);
    let most = match crowd {
        Some(_) => [600, 60, 18][dimension - 1],
        None if is_narrow => 6,
        None => [80, 20, 7][dimension - 1],
    };
    let periodic: [bool; 3] = from_fn(|axis| axis < dimension && rng.one_in(4));
    let cells = from_fn(|_| if rng.one_in(3) { rng.i32(1..=4) } else { rng.i32(1..=most) });
    let origin = from_fn(|_| f64::from(rng.i32(-6..=6)) * spacing / 2.0);
    let mut grid = |spacing, origin, cells| {
        let layout = layout(rng, dimension);
        let mut grid = Grid { spacing, origin, cells, periodic, layout, written: Rows::new() };
        let spans = from_fn(|axis| if axis < dimension { grid.span(axis) } else { 0..1 });
        let rarity = rng.pick(&[3, 30, usize::MAX, usize::MAX]);
        for node in summand_ir::nodes_in(spans) {
            if grid.layout.dense || rng.one_in(rarity) {
                grid.written.insert(node, row(rng, &kinds));
            }
        }
        grid
    };
    let staggered = |axis: usize| i32::from(!periodic[axis]);
    let grids = [
        grid(spacing, origin, cells),
        match (cells[0] % 2, dimension) {
            (0, 1 | 2) => grid(spacing / 2.0, origin, cells.map(|cells| 2 * cells)),
            _ => grid(
                spacing,
                from_fn(|axis| origin[axis] - f64::from(staggered(axis)) * spacing / 2.0),
                from_fn(|axis| cells[axis] + staggered(axis)),
            ),
        },
    ];
    let particles = [crowd, None].map(|count| {
        let many = rng.usize(100..300) / dimension;
        let count = count.unwrap_or(rng.pick(&[0, 1, 2, 15, 16, 17, 33, 50, many, many]));
        let escape = rng.pick(&[Escape::Fail, Escape::Fail, Escape::Clamp, Escape::Remove]);
        // A cluster fills batches, and leaves most of a sparse grid inactive.
        let spread = if crowd.is_none() && rng.bool() { 2 } else { most };
        let corner: [i32; 3] = from_fn(|axis| rng.i32(0..=(cells[axis] - spread).max(0)));
        let particle = |id| {
            let mut row = row(rng, &kinds);
            for (axis, x) in row[POSITION..].iter_mut().enumerate() {
                let steps = rng.i32(0..=spread.min(cells[axis]) * STEPS_IN_A_CELL);
                let within = f64::from(steps) / f64::from(STEPS_IN_A_CELL);
                *x = origin[axis] + (f64::from(corner[axis]) + within) * spacing;
            }
            ([id, 0, 0], row)
        };
        (escape, (0..count as i32).map(particle).collect())
    });
    let tables = from_fn(|_| (0..TABLE_LENGTH).map(|n| ([n, 0, 0], row(rng, &ENTRY))).collect());
    Program { dimension, position, particles, grids, tables, kernels: Vec::new() }
}

fn layout(rng: &mut Rng, dimension: usize) -> Layout {
    let blocks: &[u32] = [&[32][..], &[8, 16, 32], &[4, 8, 16]][dimension - 1];
    Layout {
        dense: rng.one_in(5),
        block: rng.bool().then(|| rng.pick(blocks)),
        levels: rng.one_in(3).then(|| vec![2; rng.usize(0..=3)]),
    }
}

fn row(rng: &mut Rng, kinds: &[Kind]) -> Vec<f64> {
    kinds.iter().map(|&kind| number(rng, kind)).collect()
}

/// Exact reals are quarters, so that comparisons and roundings meet ties.
pub fn number(rng: &mut Rng, kind: Kind) -> f64 {
    match kind.ty {
        Type::Bool => rng.bool().into(),
        Type::I32 if rng.one_in(8) => rng.i32(..).into(),
        Type::U32 if rng.one_in(8) => rng.u32(..).into(),
        Type::I32 => rng.i32(-4..=4).into(),
        Type::U32 => rng.u32(0..=6).into(),
        _ if kind.exact => f64::from(rng.i32(-10..=10)) / 4.0,
        Type::F32 => (rng.f32() * 4.0 - 2.0).into(),
        _ => rng.f64() * 4.0 - 2.0,
    }
}
