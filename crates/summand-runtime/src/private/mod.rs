//! Everything that the macros' expansions name. It is not a public interface.
//!
//! The traits here exist mostly for their messages: a misuse that only types can reveal should
//! still be one error in the user's terms.

/// Gives a trait a second impl, which never applies.
///
/// If a trait has just one, rustc carries on as if it applied, and more errors follow the first.
macro_rules! or_give_up {
    ([$($generics:tt)*] $name:ident<$($argument:ident),*>::$method:ident()) => {
        #[diagnostic::do_not_recommend]
        impl<X: super::Impossible, $($generics)*> $name<$($argument,)* super::Never> for X {
            type Output = X;

            fn $method(self) -> X {
                self
            }
        }
    };
}

mod capture;
mod control;
mod expression;
mod sets;

pub use summand_ir::{Bits, Reduce, Traced, Type, Value as Handle};
pub use summand_math::{
    Bool, Enum, Erased, HostReal, Leaf, Lift, Number, Origin, Real, Value, Variants,
};
pub use summand_math::{ops, outer};

pub use self::capture::{Capture, CaptureAny, HostInteger, LiftSettled};
pub use self::control::*;
pub use self::expression::*;
pub use self::sets::*;
pub use crate::staging::{Ambient, Stage, Staged, Stencil};
pub use crate::staging::{launch, launch_for_value, once, uniform};
pub use crate::{Component, Dimension, Field, Fields, Float, NoDimension, Positioned, Site, Slot};

/// The name of a component: `state.J`, or `J` at the top.
pub fn member_path(parent: &str, member: &str) -> String {
    if parent.is_empty() { member.into() } else { format!("{parent}.{member}") }
}

/// Marks the impls that never apply.
pub enum Never {}

/// No type has this.
pub trait Impossible {}

/// Asks that a field's type can be stored.
pub const fn storable<T: Field>() {}
