//! Runs a compiled kernel: walks the tiles or blocks of each phase, and calls its code on each batch.

mod blocks;
mod frame;
mod host;
mod patch;
mod tally;
mod tiles;

use std::sync::Arc;

use summand_ir::{Bits, Domain, Failure, Item, Op, Verified, evaluate};
use summand_runtime::Result;
use summand_runtime::backend::{Launch, Program, SetStore, with_host_tables};

use self::frame::{Frame, Phase, Report};
pub use self::host::host_entry;
pub use self::patch::Deposit;
use self::tally::Tally;
use crate::emit::Code;
use crate::grid::Grid;
use crate::particles::Particles;
use crate::plan::Plan;
use crate::workers::{FlushDenormals, Workers};

pub struct Compiled {
    kernel: Arc<Verified>,
    plans: Vec<Plan>,
    code: Code,
    workers: Arc<Workers>,
    /// For each phase, one for each thread that has run it.
    frames: Vec<Vec<Frame>>,
    /// The uniform values, by their places in the kernel.
    uniforms: Vec<Bits>,
    tally: Tally,
}

enum Set<'a> {
    Particles(&'a mut Particles),
    Grid(&'a mut Grid),
}

impl Compiled {
    pub fn new(kernel: Verified, plans: Vec<Plan>, code: Code, workers: Arc<Workers>) -> Self {
        let (frames, uniforms) =
            (plans.iter().map(|_| Vec::new()).collect(), vec![Bits(0); kernel.insts.len()]);
        Self {
            kernel: Arc::new(kernel),
            plans,
            code,
            workers,
            frames,
            uniforms,
            tally: Tally::default(),
        }
    }

    fn compute_uniforms(&mut self, phase: usize, arguments: &[Bits], tables: &[&mut Vec<Bits>]) {
        for &(value, _) in &self.plans[phase].uniforms {
            let inst = self.kernel[value];
            let operands = inst
                .args
                .map(|operand| self.uniforms.get(operand.index()).copied().unwrap_or_default());
            self.uniforms[value.index()] = match inst.op {
                Op::Const(bits) => Bits(bits),
                Op::Param(n) => arguments[n as usize],
                Op::Fetch(cell) => {
                    let table = &tables[cell.table as usize];
                    tally::place(&self.kernel, table, cell, operands[0])
                        .map_or(Bits(0), |place| table[place])
                }
                op => evaluate(op, inst.ty, self.kernel[inst.args[0]].ty, operands),
            };
        }
    }

    fn run_phase(
        &mut self,
        number: usize,
        sets: &mut [Set<'_>],
        tables: &[&mut Vec<Bits>],
        geometry: &[summand_ir::Frame],
    ) -> Result<Vec<Report>> {
        let (kernel, plan) = (&**self.kernel, &self.plans[number]);
        let own = kernel.set_of(plan.domain);
        let (mut own_set, mut grids, mut particles) = (None, Vec::new(), Vec::new());
        for (n, set) in sets.iter_mut().enumerate() {
            let (grid, others) = match set {
                _ if own == Some(n as u32) => {
                    own_set = Some(set);
                    (None, None)
                }
                Set::Grid(grid) => (Some(&**grid), None),
                Set::Particles(others) => (None, Some(&**others)),
            };
            grids.push(grid);
            particles.push(others);
        }
        let snapshot = match &own_set {
            Some(Set::Grid(grid)) if !plan.far_reads.is_empty() => {
                Some(grid.snapshot(&plan.far_reads)?)
            }
            _ => None,
        };
        if let Some(own) = own {
            grids[own as usize] = snapshot.as_ref();
        }
        let (entry, uniforms, workers) = (self.code.entry(number), &self.uniforms, &*self.workers);
        let phase = Phase { kernel, plan, entry, uniforms, grids: &grids, tables, workers };
        let frames = &mut self.frames[number];
        match own_set {
            Some(Set::Particles(own)) => tiles::run(&phase, frames, own, geometry),
            Some(Set::Grid(own)) => {
                let scatter = number.checked_sub(1).and_then(|before| {
                    let before = &self.plans[before];
                    let patch =
                        before.patch.as_ref().filter(|patch| !patch.scattered.is_empty())?;
                    Some((patch, particles[kernel.set_of(before.domain)? as usize]?))
                });
                blocks::run(&phase, frames, own, scatter)
            }
            None => {
                let frame = &mut phase.frames(frames, 1, 1)?[0];
                frame.call(&phase, &mut [], 1, |_| Item::None);
                Ok(frame.report(&phase).into_iter().collect())
            }
        }
    }
}

impl Program for Compiled {
    fn launch(
        &mut self,
        Launch { sets, tables, frames, arguments }: Launch<'_, '_>,
    ) -> Result<Option<Failure>> {
        let _mode = FlushDenormals::new();
        let mut own = Vec::with_capacity(sets.len());
        for (set, declared) in sets.iter_mut().zip(&self.kernel.sets) {
            own.push(if matches!(set, SetStore::Grid(_)) {
                let grid: &mut Grid = set.downcast();
                grid.adopt(&declared.components)?;
                Set::Grid(grid)
            } else {
                let particles: &mut Particles = set.downcast();
                particles.adopt(&declared.components)?;
                Set::Particles(particles)
            });
        }
        let kernel = self.kernel.clone();
        with_host_tables(&kernel.tables, tables, |tables| {
            for phase in 0..self.plans.len() {
                self.compute_uniforms(phase, arguments, tables);
                let reports = self.run_phase(phase, &mut own, tables, frames)?;
                reports.iter().for_each(|report| self.tally.merge(&report.additions));
                self.tally.take().into_iter().for_each(|addition| addition.apply(tables));
                if let Some(failure) = reports.iter().filter_map(|report| report.failure).min() {
                    return Ok(Some(failure));
                }
            }
            Ok(None)
        })
    }
}

impl Plan {
    /// The relation by which the phase's particles must be binned.
    fn relation(&self) -> Option<u32> {
        match self.domain {
            Domain::Outside(relation) => Some(relation),
            _ => self.patch.as_ref().map(|patch| patch.relation),
        }
    }

    /// Roughly the nanoseconds that one item takes.
    fn cost(&self) -> usize {
        1 + self.nodes.len() / 32
            + self.patch.as_ref().map_or(0, |patch| patch.width.pow(patch.dimension as u32) / 4)
    }
}
