//! Plain enums in generic code.

use std::fmt;
use std::marker::PhantomData;

use crate::{HostReal, Int, Leaf, Lift, Number, Origin, Real, Value};

/// An enum whose variants hold no data.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an enum that kernels know",
    note = "mark the enum with `#[fields]`"
)]
pub trait Variants: Copy {
    /// The variants' names, in declaration order.
    const NAMES: &[&str];

    /// This variant's position in declaration order.
    fn index(self) -> i32;

    /// The variant at a position.
    fn from_index(index: i32) -> Option<Self>;
}

/// A value of the enum `E` in code generic over `S`, held as the position of its variant.
pub struct Enum<E, S: Real>(S::Int, PhantomData<fn() -> E>);

impl<E, S: Real> Enum<E, S> {
    /// The variant at a position in declaration order.
    pub fn from_index(index: S::Int) -> Self {
        Self(index, PhantomData)
    }

    /// The variant's position in declaration order.
    pub fn index(self) -> S::Int {
        self.0
    }
}

impl<E: Variants, S: Real> Enum<E, S> {
    /// Converts a host value.
    pub fn from_host(variant: E, origin: Origin) -> Self {
        Self::from_index(Int::from_host(variant.index().into(), origin))
    }

    /// The variant, if it is known without running a kernel.
    pub fn known(self) -> Option<E> {
        E::from_index(self.0.known()?.try_into().ok()?)
    }

    /// Whether this is `variant`.
    pub fn is(self, variant: E) -> S::Bool {
        self.0.equal(Self::from(variant).0)
    }
}

impl<E: Variants, S: Real> From<E> for Enum<E, S> {
    fn from(variant: E) -> Self {
        Self::from_host(variant, Origin::Constant)
    }
}

impl<E, S: Real> Clone for Enum<E, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<E, S: Real> Copy for Enum<E, S> {}

impl<E, H: HostReal> PartialEq for Enum<E, H> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<E: Variants, S: Real> fmt::Debug for Enum<E, S> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.known().and_then(|index| E::NAMES.get(usize::try_from(index).ok()?)) {
            Some(name) => formatter.write_str(name),
            None => formatter.debug_tuple("Enum").field(&self.0).finish(),
        }
    }
}

impl<E, S: Real> Value for Enum<E, S> {
    fn blank() -> Self {
        Self::from_index(Value::blank())
    }

    fn visit(&mut self, visitor: &mut impl FnMut(Leaf<'_>)) {
        self.0.visit(visitor);
    }
}

impl<E, S: Real, H: HostReal> Lift<S> for Enum<E, H> {
    type Lifted = Enum<E, S>;

    fn lift(&self, origin: Origin) -> Enum<E, S> {
        Enum::from_index(Lift::<S>::lift(&self.0, origin))
    }
}
