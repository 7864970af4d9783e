//! Compiles plans with Cranelift.

mod arithmetic;
mod stage;
mod steps;

use std::ffi::c_void;
use std::fmt::{Display, Write};

use cranelift_codegen::ir::{AbiParam, Signature};
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};
use summand_ir::passes::Log;
use summand_runtime::{Error, Result};

use crate::plan::Plan;

/// Runs a phase on the first `live` items of a batch, of which there is at least one.
pub type Entry =
    unsafe extern "C" fn(frame: *mut u8, batch: *mut u8, live: usize, host: *mut c_void);

/// The machine that code is compiled for.
pub struct Target {
    isa: OwnedTargetIsa,
}

fn internal(cause: impl std::fmt::Debug) -> Error {
    Error::Internal(format!("Cranelift: {cause:?}"))
}

impl Target {
    pub fn host() -> Result<Self> {
        let unsupported = |cause: &dyn Display| {
            Error::Device(format!("cannot compile for this processor: {cause}"))
        };
        let mut flags = settings::builder();
        // The IR is optimised already, and Cranelift's own scheduling would cause spills.
        flags.set("opt_level", "none").map_err(internal)?;
        flags.set("enable_verifier", &cfg!(debug_assertions).to_string()).map_err(internal)?;
        flags.set("use_colocated_libcalls", "false").map_err(internal)?;
        flags.set("enable_probestack", "true").map_err(internal)?;
        flags.set("probestack_strategy", "inline").map_err(internal)?;
        let isa = cranelift_native::builder().map_err(|cause| unsupported(&cause))?;
        Ok(Self {
            isa: isa.finish(settings::Flags::new(flags)).map_err(|cause| unsupported(&cause))?,
        })
    }

    pub fn has_fma(&self) -> bool {
        self.isa.has_native_fma()
    }

    pub fn compile(&self, plans: &[Plan], log: Log<'_>) -> Result<Code> {
        let module =
            JITModule::new(JITBuilder::with_isa(self.isa.clone(), default_libcall_names()));
        let mut code = Code { module: None, entries: Vec::new() };
        let module = code.module.insert(module);
        let (mut context, mut builder_context) =
            (module.make_context(), FunctionBuilderContext::new());
        let (mut functions, mut listing) = (Vec::new(), String::new());
        for (phase, plan) in plans.iter().enumerate() {
            context.func.signature = self.signature(4);
            let function =
                module.declare_anonymous_function(&context.func.signature).map_err(internal)?;
            let builder = FunctionBuilder::new(&mut context.func, &mut builder_context);
            steps::emit(builder, self, plan);
            context.set_disasm(log.is_some());
            module.define_function(function, &mut context).map_err(internal)?;
            if let Some(text) = context.compiled_code().and_then(|compiled| compiled.vcode.as_ref())
            {
                writeln!(listing, "phase {phase}, {}:\n{text}", plan.domain).map_err(internal)?;
            }
            module.clear_context(&mut context);
            functions.push(function);
        }
        let no_memory =
            |cause| Error::Device(format!("cannot make compiled code executable: {cause}"));
        module.finalize_definitions().map_err(no_memory)?;
        code.entries = functions
            .into_iter()
            .map(|function| module.get_finalized_function(function) as usize)
            .collect();
        if let Some(log) = log {
            log("machine code", listing);
        }
        Ok(code)
    }

    /// That of a C function of this many words.
    fn signature(&self, words: usize) -> Signature {
        let mut signature = Signature::new(self.isa.default_call_conv());
        signature.params = vec![AbiParam::new(self.isa.pointer_type()); words];
        signature
    }
}

/// The machine code of a kernel's phases.
pub struct Code {
    module: Option<JITModule>,
    entries: Vec<usize>,
}

#[allow(unsafe_code)]
impl Code {
    /// The code of a phase, which is valid while `self` lives.
    pub fn entry(&self, phase: usize) -> Entry {
        // SAFETY: it is the address of a finalised function with this signature.
        unsafe { std::mem::transmute::<usize, Entry>(self.entries[phase]) }
    }
}

#[allow(unsafe_code)]
impl Drop for Code {
    fn drop(&mut self) {
        // SAFETY: entries are only used during a launch, which borrows their owner.
        self.module.take().into_iter().for_each(|module| unsafe { module.free_memory() });
    }
}
