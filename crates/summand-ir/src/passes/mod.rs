//! From a recorded kernel to one that a back end can run.

mod dead_code;
mod expand;
mod hoist;
mod reach;
mod schedule;
mod simplify;
mod split;

use crate::{Inst, Invalid, Kernel, Stage, Value, Verified, verify};

pub use self::expand::expand_elementary;
pub use self::schedule::{Fusion, schedule};
pub use self::simplify::simplify;
pub use self::split::split;
pub use reach::mark_reach;

/// Why a kernel does not come through the passes.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PassError {
    /// No order of phases gives it its meaning.
    #[error("{0}")]
    Refused(&'static str),
    /// A pass has a bug.
    #[error(transparent)]
    Invalid(#[from] Invalid),
}

/// Receives titled descriptions of the passes' work.
pub type Log<'a> = Option<&'a mut dyn FnMut(&str, String)>;

/// Applies passes in turn, and checks and describes the result of each.
pub struct Pipeline<'a> {
    kernel: Kernel,
    log: Log<'a>,
}

impl<'a> Pipeline<'a> {
    /// Runs the passes that every back end needs.
    pub fn scheduled(recorded: &Verified, fusion: Fusion, log: Log<'a>) -> Result<Self, PassError> {
        let mut pipeline = Self { kernel: mark_reach(recorded), log };
        pipeline.report("reach", Stage::Recorded)?;
        pipeline.kernel = schedule(&pipeline.kernel, fusion)?;
        pipeline.report("schedule", Stage::Scheduled)?;
        Ok(pipeline)
    }

    /// Runs the passes that every compiling back end needs.
    pub fn optimized(recorded: &Verified, log: Log<'a>) -> Result<Self, PassError> {
        let mut lowerings = Vec::new();
        let mut pipeline = Self::scheduled(recorded, Fusion::Fuse, log)?
            .then("simplify", simplify)?
            .then("split", |kernel| simplify(&split(kernel, &mut lowerings)))?;
        if let Some(log) = &mut pipeline.log {
            log("sums", lowerings.into_iter().map(|line| line + "\n").collect());
        }
        Ok(pipeline)
    }

    /// Runs one more pass.
    pub fn then(
        mut self,
        name: &str,
        pass: impl FnOnce(&Kernel) -> Kernel,
    ) -> Result<Self, PassError> {
        self.kernel = pass(&self.kernel);
        self.report(name, Stage::Scheduled)?;
        Ok(self)
    }

    /// The result.
    pub fn finish(self) -> Result<Verified, PassError> {
        Ok(verify(self.kernel, Stage::Scheduled)?)
    }

    fn report(&mut self, pass: &str, stage: Stage) -> Result<(), PassError> {
        if let Some(log) = &mut self.log {
            log(&format!("after {pass}"), self.kernel.to_string());
        }
        if cfg!(debug_assertions) {
            verify(self.kernel.clone(), stage)
                .map_err(|why| Invalid(format!("after {pass}: {why}")))?;
        }
        Ok(())
    }
}

/// Copies a kernel instruction by instruction, remembering what each value became.
struct Rewrite<'a> {
    old: &'a Kernel,
    new: Kernel,
    map: Vec<Value>,
}

impl<'a> Rewrite<'a> {
    fn new(old: &'a Kernel) -> Self {
        Self { old, new: old.without_code(), map: vec![Value::NONE; old.insts.len()] }
    }

    /// An old instruction on the new values.
    fn translated(&self, value: Value) -> Inst {
        self.old[value].map(|operand| self.map[operand.index()])
    }

    fn replace(&mut self, value: Value, inst: Inst) -> Value {
        self.map[value.index()] = self.new.push(inst);
        self.map[value.index()]
    }

    fn copy(&mut self, value: Value) -> Value {
        self.replace(value, self.translated(value))
    }

    fn copy_all(&mut self, range: std::ops::Range<usize>) {
        for at in range {
            self.copy(Value(at as u32));
        }
    }
}
