//! A kernel compiler for particle and grid simulation: write the sum as it stands in the paper.
//!
//! Import the [`prelude`], choose a device such as [`cpu`], and write kernels with [`p2g!`],
//! [`g2p!`], [`g2p2g!`] and [`each!`].

#[cfg(feature = "io")]
pub use summand_io as io;
pub use summand_macros::{each, fields, func, g2p, g2p2g, p2g};
pub use summand_math::prelude::*;
pub use summand_math::{Bool, Enum, HostReal, Int, Lift, Number, Origin, Over, Value, Variants};
#[doc(hidden)]
pub use summand_runtime::__private;
pub use summand_runtime::staging::{Traced, TracedBool, TracedInt};
pub use summand_runtime::{Basis, Dense, Layout, Sample};
pub use summand_runtime::{Component, Field, Fields, Float, NoDimension, Positioned, Slot};
pub use summand_runtime::{Device, Error, Result, interpreter};
pub use summand_runtime::{Escape, Grid, Mesh, Particles, Reduced, Table};
pub use summand_runtime::{Explanation, KernelProfile, Profile, Section, Site};
pub use summand_std::{BSpline, Mls, Pointer, PointerBuilder};

/// What a simulation needs: `use summand::prelude::*;`.
pub mod prelude {
    pub use summand_math::prelude::*;

    pub use crate::{BSpline, Basis, Dense, Mls, Pointer, Sample};
    pub use crate::{Device, Escape, Grid, Mesh, Particles, Reduced, Table};
    pub use crate::{Enum, Float, Over};
    pub use crate::{each, fields, func, g2p, g2p2g, p2g};
}

/// The CPU, with a thread for each core, or as many as `RAYON_NUM_THREADS` says.
pub fn cpu() -> Result<Device> {
    cpu_with_threads(0)
}

/// The CPU, with this many threads. Zero chooses as [`cpu`] does.
pub fn cpu_with_threads(threads: usize) -> Result<Device> {
    summand_cpu::device(threads)
}

/// Runs the examples of the language reference.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/language.md")]
struct LanguageReference;

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct Readme;
