//! The CPU back end of summand.
//!
//! Particles live in tiles and nodes in blocks, both as batches in which each scalar is
//! contiguous. Each phase of a kernel is planned as a list of steps over one batch, which Cranelift
//! compiles to 128-bit vector code. A driver in Rust walks the tiles or blocks and calls that code.
//!
//! A tile scatters into a private patch, and each block then adds up the patches over it in a fixed
//! order. So there are no atomics, and results do not depend on the number of threads.

mod batch;
mod emit;
mod grid;
mod particles;
mod plan;
mod run;
mod workers;

use std::sync::Arc;

use summand_ir::passes::{Log, Pipeline, expand_elementary};
use summand_ir::{Type, Verified};
use summand_runtime::backend::{Backend, GridShape, GridStore, ParticleStore, Program};
use summand_runtime::{Device, Result};

use crate::emit::Target;
use crate::workers::Workers;

/// A device that runs kernels on this many threads of this machine.
///
/// With 0 it takes one for each core, or as many as `RAYON_NUM_THREADS` says.
pub fn device(threads: usize) -> Result<Device> {
    Ok(Device::new(Cpu { workers: Arc::new(Workers::new(threads)?), target: Target::host()? }))
}

struct Cpu {
    workers: Arc<Workers>,
    target: Target,
}

impl Backend for Cpu {
    fn name(&self) -> String {
        format!("cpu, {} thread(s)", self.workers.count())
    }

    fn particles(&self, components: &[Type]) -> Result<Box<dyn ParticleStore>> {
        Ok(Box::new(particles::Particles::new(components)))
    }

    fn grid(&self, components: &[Type], shape: &GridShape) -> Result<Box<dyn GridStore>> {
        Ok(Box::new(grid::Grid::new(components, shape)))
    }

    fn compile(&self, recorded: &Verified, mut log: Log<'_>) -> Result<Box<dyn Program>> {
        let passes_log = log.as_mut().map(|log| &mut **log as &mut dyn FnMut(&str, String));
        let kernel = Pipeline::optimized(recorded, passes_log)?
            .then("expand", expand_elementary)?
            .finish()?;
        let plans = plan::plan(&kernel, self.target.has_fma());
        let code = self.target.compile(&plans, log)?;
        Ok(Box::new(run::Compiled::new(kernel, plans, code, self.workers.clone())))
    }
}
