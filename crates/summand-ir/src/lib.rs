//! The intermediate representation of summand.
//!
//! A [`Kernel`] is a flat list of instructions in SSA form, with no forward references. Markers
//! in the list give it structure.
//!
//! # Phases
//!
//! [`Op::Phase`] starts a phase, which runs its instructions once for every item of its
//! [`Domain`]. Phases run in order and each ends in a barrier: that is where a GPU ends a
//! dispatch and where processes would exchange shared nodes.
//!
//! - An item sees its own earlier stores. It reads other items only through [`Op::LoadAt`] or
//!   inside a sum, and a scheduled phase never stores a column that it reads that way.
//! - What a phase accumulates into a table shows when the phase ends.
//! - Items, and the terms of a sum, are taken in any order that depends on the data alone.
//!
//! # Sums
//!
//! A sum stays a sum: [`Op::Sum`] opens a region of a particle phase that runs once for every pair
//! of a [`Relation`]. [`Op::Term`] reduces into the particle. [`Op::Deposit`] reduces into a
//! [`Channel`] of the node, which the next phase reads with [`Op::Received`]. The two are each
//! other's transpose. How the pairs are walked is the back end's business.
//!
//! # Stages
//!
//! | stage | what holds afterwards |
//! |---|---|
//! | [`record`] | one phase for each statement; values may cross phases |
//! | `reach` | each sum into nodes names the columns whose activity it decides |
//! | `schedule` | phases are fused; values cross them only in scratch columns |
//! | `simplify` | constants folded, repeats shared, invariants out of sums, dead code gone |
//! | `split` | sums that are linear in separable weights are moments and spreads |
//!
//! [`verify`] checks every stage, [`interpret`] runs every stage from `schedule` on, and a kernel
//! prints and parses as text.

mod builder;
mod failure;
mod geometry;
mod inst;
pub mod interpret;
mod kernel;
pub mod passes;
mod ranges;
pub mod record;
mod scalar;
mod text;
mod traced;
mod verify;

pub use failure::{Failure, Item};
pub use geometry::{Axis, Extent, Frame, HALO, MAX_WIDTH, NodeIndex, nodes_in};
pub use inst::{
    Binary, Builtin, Cell, Column, Domain, Fault, Inst, Op, Reach, Reduce, Type, Unary, Value,
};
pub use kernel::{Channel, Kernel, Relation, Set, SetKind, Table};
pub use scalar::{Bits, evaluate};
pub use text::{ParseError, loops};
pub use traced::{Traced, TracedBool, TracedInt, TracedScalar, map_scalars};
pub use verify::{Invalid, Stage, Verified, verify};
