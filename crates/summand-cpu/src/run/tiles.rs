//! Runs a phase over particles.

use std::array::from_fn;

use summand_ir::{Bits, Column, Domain, Item, Relation};
use summand_runtime::Result;

use super::frame::{Frame, Phase, Report};
use super::patch;
use crate::batch::{BATCH, Columns, Lanes, VECTOR, ones};
use crate::grid::{Grid, Region};
use crate::particles::{Binning, Home, Outbox, Particles, Tile};
use crate::plan::Patch;

/// Up to this many particles, finding the nodes that they need is cheaper than copying all.
const FEW: usize = 32;

pub fn run(
    phase: &Phase<'_>,
    frames: &mut Vec<Frame>,
    particles: &mut Particles,
    geometry: &[summand_ir::Frame],
) -> Result<Vec<Report>> {
    let (kernel, plan) = (phase.kernel, phase.plan);
    // Not sooner: a tile that its particles have left may hold their deposit for the phase after.
    particles.drop_empty_tiles();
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
        let (home, mut removes) = (tile.home, false);
        let moves = self.moves.filter(|_| home != Home::Unsorted);
        frame.leavers.clear();
        for (number, (batch, ids)) in
            tile.data.chunks_mut(self.columns.stride).zip(tile.ids.chunks(BATCH)).enumerate()
        {
            frame.call(self.phase, batch, (1 << ids.len()) - 1, |lane| Item::Particle(ids[lane]));
            if let Some(binning) = &moves {
                binning.find_leavers(
                    home,
                    self.columns,
                    batch,
                    ids.len(),
                    number * BATCH,
                    &mut frame.leavers,
                );
            }
            // A phase that removes particles does not move any.
            removes |= frame.requests.removed != 0;
            frame.leavers.extend(
                ones(std::mem::take(&mut frame.requests.removed)).map(|lane| number * BATCH + lane),
            );
        }
        let result = match (self.stencils, region) {
            (Some(((patch, _), _)), Some(region)) if !patch.scattered.is_empty() => {
                tile.deposit.take(&mut frame.bytes, patch, &region)
            }
            _ => Ok(()),
        };
        let address = |row: &[Bits]| moves.filter(|_| !removes).map(|binning| binning.home(row));
        let outbox =
            (!frame.leavers.is_empty()).then(|| tile.evict(&frame.leavers, self.columns, address));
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
            let needed =
                (tile.len() <= FEW).then(|| self.covered_by(tile, &binning, patch)).flatten();
            patch::gather(&mut frame.bytes, patch, grid, &whole, &needed.unwrap_or(whole));
        }
        Some(whole)
    }

    /// The least box round the stencils of a tile's particles.
    fn covered_by(&self, tile: &Tile, binning: &Binning, patch: &Patch) -> Option<Region> {
        let (mut low, mut high, mut position) = ([i32::MAX; 3], [i32::MIN; 3], [Bits(0); 3]);
        for particle in 0..tile.len() {
            self.columns.read(
                &tile.data,
                particle,
                binning.anchor,
                &mut position[..patch.dimension],
            );
            let first = binning.first_node(&position)?;
            (low, high) = (
                from_fn(|axis| low[axis].min(first[axis])),
                from_fn(|axis| high[axis].max(first[axis])),
            );
        }
        let width = |axis| if axis < patch.dimension { patch.width } else { 1 };
        Some(Region {
            corner: low,
            size: from_fn(|axis| (high[axis] - low[axis]) as usize + width(axis)),
        })
    }
}
