//! Runs a phase over particles.

use std::array::from_fn;

use summand_ir::{Bits, Column, Domain, Item, Relation};
use summand_runtime::Result;

use super::frame::{Frame, Phase, Report};
use super::patch;
use crate::batch::{BATCH, Columns, Lanes, VECTOR, ones, prefetch};
use crate::grid::{Grid, Region};
use crate::particles::{Binning, Fence, Home, Leaver, Outbox, Particles, Tile};
use crate::plan::Patch;

/// How far ahead particles are prefetched.
const BATCHES_AHEAD: usize = 3;

pub fn run(
    phase: &Phase<'_>,
    frames: &mut Vec<Frame>,
    particles: &mut Particles,
    geometry: &[summand_ir::Frame],
) -> Result<Vec<Report>> {
    let (kernel, plan) = (phase.kernel, phase.plan);
    // Not sooner: a tile that its particles have left may hold their deposit for the phase after.
    particles.tidy();
    let mut grid = None;
    if let Some(relation) = plan.relation() {
        let Relation::Stencil { particles: set, grid: nodes, position, anchor, .. } =
            kernel.relations[relation as usize];
        let geometry_of_grid = grid
            .insert(phase.grids[nodes as usize].expect("a relation's grid is lent to the phase"))
            .geometry;
        let binning = Binning {
            frame: geometry[relation as usize],
            dimension: geometry_of_grid.extent.dimension,
            shift: geometry_of_grid.shift,
            anchor: if plan.patch.is_some() { anchor } else { position } as usize,
            ty: kernel.type_of(Column { set, component: position }),
        };
        particles.bin(binning, phase.workers)?;
    }

    let binning = particles.binning;
    let moves = binning.filter(|binning| {
        plan.stores.iter().any(|column| binning.reads(column.component as usize))
    });
    let takes_part = |tile: &&mut Tile| match plan.domain {
        Domain::Outside(_) => tile.home == Home::Outside,
        // Particles that are still outside the mesh are those that the kernel's filter drops.
        _ => plan.patch.is_none() || tile.home != Home::Outside,
    };
    let mut tiles: Vec<&mut Tile> = particles.tiles.iter_mut().filter(takes_part).collect();
    if tiles.is_empty() {
        return Ok(Vec::new());
    }
    let per_tile = plan.patch.as_ref().map_or(0, |patch| patch.nodes() / 16);
    let frames =
        phase.frames(frames, tiles.len(), tiles.iter().map(|tile| tile.len() + per_tile).sum())?;
    let task = Task {
        phase,
        columns: &particles.columns,
        stencils: plan.patch.as_ref().zip(grid).zip(binning),
        moves,
    };
    let outcomes = phase.workers.run(frames, &mut tiles, |frame, tile| task.run(frame, tile));

    let (mut reports, mut outboxes, mut result) = (Vec::new(), Vec::new(), Ok(()));
    for outcome in outcomes {
        reports.extend(outcome.report);
        outboxes.extend(outcome.outbox);
        result = result.and(outcome.result);
    }
    if !outboxes.is_empty() {
        particles.deliver(&outboxes, phase.workers)?;
    }
    result.map(|()| reports)
}

struct Task<'a> {
    phase: &'a Phase<'a>,
    columns: &'a Columns,
    stencils: Option<((&'a Patch, &'a Grid), Binning)>,
    /// The rule that particles are kept to, if the phase moves them.
    moves: Option<Binning>,
}

struct Outcome {
    report: Option<Report>,
    outbox: Option<Outbox>,
    result: Result<()>,
}

impl Task<'_> {
    fn run(&self, frame: &mut Frame, tile: &mut Tile) -> Option<Outcome> {
        let region = self.prepare_patch(frame, tile);
        let fence = self.moves.as_ref().filter(|_| tile.home != Home::Unsorted);
        let fence = fence.map(|binning| Fence::new(binning, tile.home, self.columns));
        frame.leavers.clear();
        // The last particles will fill the gaps that others leave.
        tile.ids
            .iter()
            .rev()
            .step_by(8)
            .take(8 * usize::from(fence.is_some()))
            .for_each(|id| prefetch(std::ptr::from_ref(id).cast()));
        let batches = tile.data.chunks_mut(self.columns.stride).zip(tile.ids.chunks(BATCH));
        for (first, (batch, ids)) in (0..).step_by(BATCH).zip(batches) {
            let ahead = batch.as_ptr().wrapping_add(BATCHES_AHEAD * self.columns.stride);
            self.phase.plan.lines.iter().for_each(|&line| prefetch(ahead.wrapping_add(line)));
            frame.call(self.phase, batch, (1 << ids.len()) - 1, |lane| Item::Particle(ids[lane]));
            // No phase both moves particles and removes them.
            if let Some(fence) = &fence {
                fence.find_leavers(batch, first, ids, &mut frame.leavers);
            }
            let removed = ones(std::mem::take(&mut frame.requests.removed));
            removed.for_each(|lane| frame.leavers.push(Leaver { place: first + lane, home: None }));
        }
        let result = match (self.stencils, region) {
            (Some(((patch, _), _)), Some(region)) if !patch.scattered.is_empty() => {
                tile.deposit.take(&mut frame.bytes, patch, &region)
            }
            _ => Ok(()),
        };
        let outbox = (!frame.leavers.is_empty()).then(|| tile.evict(&frame.leavers, self.columns));
        let report = frame.report(self.phase);
        (report.is_some() || outbox.is_some() || result.is_err()).then_some(Outcome {
            report,
            outbox,
            result,
        })
    }

    /// Lays the patch on the tile, and returns its nodes.
    fn prepare_patch(&self, frame: &mut Frame, tile: &Tile) -> Option<Region> {
        let (((patch, grid), binning), Home::Block(key)) = (self.stencils?, tile.home) else {
            return None;
        };
        let whole = grid.geometry.cube(key, patch.edge());
        for (offset, corner) in patch.corner.into_iter().zip(whole.corner) {
            let corner = Bits::real(patch.ty, corner.into());
            Lanes { offset, ty: patch.ty }.fill(&mut frame.bytes, VECTOR / patch.ty.size(), corner);
        }
        if !patch.gathered.is_empty() {
            // In a full tile, looking for the nodes that are needed costs more than copying all.
            let span = (tile.len() < 2 * patch.nodes())
                .then(|| binning.span(tile, self.columns))
                .flatten();
            let needed = span.map_or(whole, |[low, high]| {
                let width = |axis| if axis < patch.dimension { patch.width } else { 1 };
                Region {
                    corner: low,
                    size: from_fn(|axis| (high[axis] - low[axis]) as usize + width(axis)),
                }
            });
            patch::gather(&mut frame.bytes, patch, grid, &whole, &needed);
        }
        Some(whole)
    }
}
