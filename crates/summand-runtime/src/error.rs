//! What can go wrong.

use summand_ir::passes::PassError;

use crate::Site;

/// The result of anything that can fail in summand.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, in the user's terms.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument makes no sense.
    #[error("{0}")]
    Input(String),

    /// A particle has no stencil. The transfer that found it changed nothing, unless it clamped
    /// or removed other particles.
    #[error("{kernel}: particle {id} at {position:?} {}", why_escaped(position))]
    Escaped {
        /// The kernel that needed the stencil.
        kernel: Site,
        /// The least id among such particles.
        id: u64,
        /// Where that particle is.
        position: Vec<f64>,
    },

    /// A particle reaches past the stencil of its basis. The transfer changed nothing.
    #[error("{kernel}: particle {id} at {position:?} is larger than its basis allows")]
    Oversize {
        /// The kernel that needed the stencil.
        kernel: Site,
        /// The least id among such particles.
        id: u64,
        /// Where that particle is.
        position: Vec<f64>,
    },

    /// A kernel cannot be launched, or a check failed while it ran.
    #[error("{kernel}: {message}")]
    Kernel {
        /// The kernel.
        kernel: Site,
        /// What happened, and to which particle or node.
        message: String,
    },

    /// In checked mode, a kernel wrote an infinity or a NaN.
    #[error("{kernel}: `{field}` of {item} became {value}")]
    NonFinite {
        /// The kernel.
        kernel: Site,
        /// The field and its component.
        field: String,
        /// The particle or node.
        item: String,
        /// What was written.
        value: f64,
    },

    /// The system refused memory.
    #[error("out of memory: {purpose} needs {bytes} bytes")]
    OutOfMemory {
        /// What the memory was for.
        purpose: &'static str,
        /// How much was needed.
        bytes: u128,
    },

    /// The device cannot do what was asked.
    #[error("{0}")]
    Device(String),

    /// A bug in summand.
    #[error("internal error in summand, please report it: {0}")]
    Internal(String),
}

fn why_escaped(position: &[f64]) -> &'static str {
    if position.iter().all(|x| x.is_finite()) {
        "is outside the mesh; add walls, enlarge the mesh, or choose what `Particles::on_escape` does"
    } else {
        "is not finite; `Device::set_checked` finds the kernel that caused it"
    }
}

impl From<summand_ir::Invalid> for Error {
    fn from(invalid: summand_ir::Invalid) -> Self {
        Self::Internal(invalid.0)
    }
}

impl From<PassError> for Error {
    fn from(error: PassError) -> Self {
        match error {
            PassError::Refused(why) => Self::Input(why.into()),
            PassError::Invalid(invalid) => invalid.into(),
        }
    }
}
