//! Particles, grids and kernel launches for summand.
//!
//! A macro's expansion calls [`staging`], which records a kernel. The [`Device`] finds that
//! recording in its cache, or has its [`backend::Backend`] compile it, and launches it.

#[doc(hidden)]
#[path = "private/mod.rs"]
pub mod __private;
pub mod backend;
mod basis;
mod device;
mod diagnose;
mod error;
mod field;
mod grid;
mod interpreter;
mod layout;
mod mesh;
mod particles;
mod report;
pub mod staging;
mod table;

pub use basis::{Basis, Sample};
pub use device::Device;
pub use error::{Error, Result};
pub use field::{
    Component, Dimension, Field, Fields, Float, NoDimension, Position, Positioned, Slot,
};
pub use grid::Grid;
pub use interpreter::interpreter;
pub use layout::{Dense, Layout};
pub use mesh::Mesh;
pub use particles::{Escape, Particles};
pub use report::{Explanation, KernelProfile, Profile, Section, Site};
pub use table::{Reduced, Table};
