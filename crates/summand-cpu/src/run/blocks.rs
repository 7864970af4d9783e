//! Runs a phase over nodes, and receives the scatter before it.

use std::array::from_fn;

use summand_ir::{Item, NodeIndex, Reach, Type};
use summand_runtime::Result;

use super::frame::{Frame, Phase, Report};
use crate::batch::{BATCH, Columns, Lanes, VECTOR, prefetch, view, view_mut};
use crate::grid::{Block, Geometry, Grid, Keeper, Region};
use crate::particles::{Home, Particles};
use crate::plan::Patch;

/// Batches that are fetched while a block's patches are added up.
const PREFETCHED_BATCHES: usize = 64;

/// The patch that the previous phase scattered into, and the tiles that hold the results.
type Scatter<'a> = (&'a Patch, &'a Particles);

pub fn run(
    phase: &Phase<'_>,
    frames: &mut Vec<Frame>,
    grid: &mut Grid,
    scatter: Option<Scatter<'_>>,
) -> Result<Vec<Report>> {
    let geometry = grid.geometry;
    let frames_bytes = staging_bytes(phase, &geometry, scatter);
    let routed = scatter.map_or(Ok(()), |(_, particles)| route(grid, particles));
    let frames = routed.and_then(|()| {
        let frames =
            phase.frames(frames, grid.blocks.len(), grid.blocks.len() * geometry.block_nodes())?;
        frames.iter_mut().try_for_each(|frame| frame.staging.resize(frames_bytes, 0))?;
        Ok(frames)
    });
    let reports = frames.map(|frames| {
        let reach = resolve_reach(phase, &mut grid.expired);
        let task = Task { phase, geometry, columns: &grid.columns, scatter, reach };
        let mut reports = phase.workers.run(frames, &mut grid.blocks, |frame, block| {
            Some((block.key, task.run(frame, block)?))
        });
        reports.sort_unstable_by_key(|report| report.0);
        reports.into_iter().map(|report| report.1).collect()
    });
    if scatter.is_some() || !phase.plan.reach.is_empty() {
        if reports.is_err() {
            grid.blocks.iter_mut().for_each(|block| block.incoming.clear());
        }
        grid.drop_empty_blocks();
    }
    reports
}

/// Room for a block of each scattered plane, then of each neighbour.
fn staging_bytes(phase: &Phase<'_>, geometry: &Geometry, scatter: Option<Scatter<'_>>) -> usize {
    let planes = scatter.map_or(0, |(patch, _)| patch.scattered.len());
    let neighbours: usize =
        phase.plan.neighbours.iter().map(|neighbour| neighbour.2.ty.size()).sum();
    geometry.block_nodes() * (planes * VECTOR + neighbours)
}

/// Tells each block which tiles cover it, in the tiles' order.
fn route(grid: &mut Grid, particles: &Particles) -> Result<()> {
    let (geometry, mut result) = (grid.geometry, Ok(()));
    for (number, tile) in
        particles.tiles.iter().enumerate().filter(|(_, tile)| tile.home != Home::Outside)
    {
        geometry.pieces(&tile.deposit.region, |piece| {
            if result.is_ok() && tile.deposit.covers(&piece) {
                result =
                    grid.block_mut(piece.key).map(|block| block.incoming.push((number, piece)));
            }
        });
    }
    result
}

/// Each component that the scatter reaches, and whether the nodes that it reached before stay.
fn resolve_reach(phase: &Phase<'_>, expired: &mut Vec<u32>) -> Vec<(u32, bool)> {
    let mut changes = Vec::new();
    for &(component, reach) in &phase.plan.reach {
        let had_expired = expired.contains(&component);
        expired.retain(|&other| other != component);
        match reach {
            Reach::Expire => expired.push(component),
            _ => changes.push((component, reach == Reach::Extend && !had_expired)),
        }
    }
    changes
}

struct Task<'a> {
    phase: &'a Phase<'a>,
    geometry: Geometry,
    columns: &'a Columns,
    scatter: Option<Scatter<'a>>,
    reach: Vec<(u32, bool)>,
}

impl Task<'_> {
    fn run(&self, frame: &mut Frame, block: &mut Block) -> Option<Report> {
        let (plan, nodes, key) = (self.phase.plan, self.geometry.block_nodes(), block.key);
        for (batch, data) in
            block.data.chunks(self.columns.stride).enumerate().take(PREFETCHED_BATCHES)
        {
            if block.active_in(batch) != 0 {
                plan.lines.iter().for_each(|&line| prefetch(data.as_ptr().wrapping_add(line)));
            }
        }
        let received = self.receive(frame, block);
        plan.neighbours.iter().fold(received, |offset, &(component, distance, lanes)| {
            self.copy_shifted(
                &mut frame.staging[offset..][..nodes * lanes.ty.size()],
                key,
                component,
                distance,
            );
            offset + nodes * lanes.ty.size()
        });
        for batch in 0..nodes / BATCH {
            let (active, first) = (block.active_in(batch), batch * BATCH);
            if active == 0 {
                continue;
            }
            for (plane, &offset) in plan.received.iter().enumerate() {
                let vectors = &frame.staging[(plane * nodes + first) * VECTOR..];
                frame.bytes[offset..][..BATCH * VECTOR].copy_from_slice(&vectors[..BATCH * VECTOR]);
            }
            plan.neighbours.iter().fold(received, |from, &(_, _, Lanes { offset, ty })| {
                let values = &frame.staging[from + first * ty.size()..];
                match ty {
                    Type::F64 => {
                        frame.bytes[offset..][..BATCH * 8].copy_from_slice(&values[..BATCH * 8])
                    }
                    _ => frame.bytes[offset..][..BATCH * 4].copy_from_slice(&values[..BATCH * 4]),
                }
                from + nodes * ty.size()
            });
            for (axis, offset) in plan.indices.into_iter().enumerate() {
                let Some(offset) = offset else { continue };
                let (shift, mask) =
                    (axis as u32 * self.geometry.shift, self.geometry.edge() as i32 - 1);
                let indices: [i32; BATCH] = from_fn(|lane| {
                    key[axis] << self.geometry.shift | (first + lane) as i32 >> shift & mask
                });
                view_mut(&mut frame.bytes, offset, BATCH).copy_from_slice(&indices);
            }
            let data = &mut block.data[batch * self.columns.stride..];
            frame.call(self.phase, data, active, |lane| {
                Item::Node(self.geometry.node(key, first + lane))
            });
        }
        frame.report(self.phase)
    }

    /// Adds up the patches over a block and updates its active nodes. Returns the bytes staged.
    fn receive(&self, frame: &mut Frame, block: &mut Block) -> usize {
        let (plane_bytes, words) = (self.geometry.block_nodes() * VECTOR, block.active.len());
        let (planes, tiles) = self
            .scatter
            .map_or((&[][..], &[][..]), |(patch, particles)| (&patch.scattered, &particles.tiles));
        for (tile, piece) in &block.incoming {
            tiles[*tile].deposit.prefetch(piece, &self.geometry);
        }
        for (plane, totals) in planes.iter().zip(frame.staging.chunks_mut(plane_bytes)) {
            plane.clear(totals);
        }
        frame.covered.clear();
        frame.covered.resize(words, 0);
        for (tile, piece) in block.incoming.drain(..) {
            tiles[tile].deposit.add_to(
                &mut frame.staging,
                &mut frame.covered,
                &piece,
                planes,
                &self.geometry,
            );
        }
        for &(component, stays) in &self.reach {
            for (kept, covered) in
                block.kept_by(Keeper::Component(component)).iter_mut().zip(&frame.covered)
            {
                *kept = if stays { *kept | covered } else { *covered };
            }
        }
        if !self.reach.is_empty() {
            block.settle(self.columns);
        }
        plane_bytes * planes.len()
    }

    /// Copies one component of the nodes that lie a fixed distance from a block's.
    fn copy_shifted(&self, values: &mut [u8], key: NodeIndex, component: u32, distance: NodeIndex) {
        let own = self.phase.kernel.set_of(self.phase.plan.domain);
        let grid = own
            .and_then(|set| self.phase.grids[set as usize])
            .expect("a phase that reads its grid has a snapshot");
        let cube = self.geometry.cube(key, self.geometry.edge());
        let region = Region { corner: from_fn(|axis| cube.corner[axis] + distance[axis]), ..cube };
        let Lanes { offset, ty } = grid.columns.lanes[component as usize];
        let mut pieces = Vec::with_capacity(8);
        self.geometry.pieces(&region, |piece| pieces.push(piece));
        pieces
            .sort_unstable_by_key(|piece| std::cmp::Reverse(piece.size.iter().product::<usize>()));
        for (n, piece) in pieces.iter().enumerate() {
            let column =
                grid.block(piece.key).map(|block| (&block.data[offset..], grid.columns.stride));
            let mut copy = |place: usize, first: usize, count: usize| match ty {
                Type::F64 => copy_run::<u64>(view_mut(values, place * 8, count), column, first),
                _ => copy_run::<u32>(view_mut(values, place * 4, count), column, first),
            };
            if n == 0 {
                // The largest goes as one run. The others overwrite what lies between its rows.
                let count = region.number(piece.size.map(|size| size - 1)) + 1;
                copy(region.number(piece.in_region), region.number(piece.in_block), count);
            } else {
                piece.rows(&self.geometry, &region, |place, first| {
                    copy(place, first, piece.size[0])
                });
            }
        }
    }
}

/// Copies consecutive nodes from a column with its stride, or zeros from none.
#[inline]
fn copy_run<T: bytemuck::Pod>(
    mut values: &mut [T],
    column: Option<(&[u8], usize)>,
    mut first: usize,
) {
    let Some((column, stride)) = column else { return values.fill(T::zeroed()) };
    while !values.is_empty() {
        let lanes = &view::<T>(column, first / BATCH * stride, BATCH)[first % BATCH..];
        let part;
        (part, values) = values.split_at_mut(lanes.len().min(values.len()));
        // The usual lengths are spelled out, since a copy of unknown length is a call.
        match part.len() {
            1 => part[0] = lanes[0],
            BATCH => part[..BATCH].copy_from_slice(&lanes[..BATCH]),
            length => part.copy_from_slice(&lanes[..length]),
        }
        first += part.len();
    }
}
