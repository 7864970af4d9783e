//! Takes a host value into a body, in a way that depends on its type.
//!
//! Each step is an inherent method of [`Capture`] for the special types, and a method of
//! [`CaptureAny`] for the rest. Rust prefers the first where it applies.

use summand_math::{Int, Lift, Origin, Real, ops};

use crate::staging::Ambient;

/// A borrowed host value on its way into code over `S`.
pub struct Capture<'a, T: ?Sized, S> {
    value: &'a T,
    origin: Origin,
    real: Ambient<S>,
}

/// Any of Rust's integers up to 64 bits.
#[diagnostic::on_unimplemented(message = "an index must be an integer, but this is a `{Self}`")]
pub trait HostInteger {
    /// The value.
    fn wide(&self) -> i128;
}

/// The integers that become an `i32`. An unsuffixed literal is one before its type is settled.
pub trait BecomesInt: HostInteger {}

macro_rules! integers {
    ($($signed:ty)+; $($unsigned:ty)+) => {
        $(impl BecomesInt for $signed {})+
        integers!($($signed)+ $($unsigned)+);
    };
    ($($host:ty)+) => {$(
        #[diagnostic::do_not_recommend]
        impl HostInteger for $host {
            fn wide(&self) -> i128 {
                *self as i128
            }
        }
    )+};
}
integers!(i8 i16 i32 i64 isize u8 u16 usize; u32 u64);

#[diagnostic::do_not_recommend]
impl<S: Real> Lift<S> for dyn BecomesInt {
    type Lifted = S::Int;

    fn lift(&self, origin: Origin) -> S::Int {
        Int::from_host(self.wide(), origin)
    }
}

/// What the host indexes, so that only one item of it is captured.
pub trait Sequence {
    /// What it holds.
    type Item;

    /// All of that.
    fn items(&self) -> &[Self::Item];
}

macro_rules! sequences {
    ($([$($generics:tt)*] $name:ty),+) => {$(
        impl<T, $($generics)*> Sequence for $name {
            type Item = T;

            fn items(&self) -> &[T] {
                self
            }
        }
    )+};
}
sequences!([] [T], [const N: usize] [T; N], [] Vec<T>, [] Box<[T]>);

impl<'a, T: ?Sized, S: Real> Capture<'a, T, S> {
    /// Starts to capture `value`.
    pub fn new(real: Ambient<S>, origin: Origin, value: &'a T) -> Self {
        Self { value, origin, real }
    }

    fn with<U: ?Sized>(&self, value: &'a U) -> Capture<'a, U, S> {
        Capture::new(self.real, self.origin, value)
    }
}

impl<'a, T: ?Sized, S: Real> Capture<'a, &T, S> {
    /// Looks through a reference.
    pub fn peel(self) -> Capture<'a, T, S> {
        self.with(&**self.value)
    }
}

impl<'a, T: ?Sized, S: Real> Capture<'a, &mut T, S> {
    /// Looks through a reference.
    pub fn peel(self) -> Capture<'a, T, S> {
        self.with(&**self.value)
    }
}

impl<T: HostInteger, S: Real> Capture<'_, T, S> {
    /// Makes an integer part of the code.
    pub fn constant_if_integer(self) -> Self {
        Self { origin: Origin::Constant, ..self }
    }
}

impl<'a, T: BecomesInt + 'static, S: Real> Capture<'a, T, S> {
    /// Forgets which integer this is, so that the lifted type is known at once.
    pub fn settle(self) -> Capture<'a, dyn BecomesInt, S> {
        self.with(self.value as &dyn BecomesInt)
    }
}

impl<'a, T: Sequence + ?Sized, S: Real> Capture<'a, T, S> {
    /// `value[key]`, on the host.
    #[track_caller]
    pub fn item(self, key: impl HostInteger, _: Origin) -> &'a T::Item {
        &self.value.items()[key.wide() as usize]
    }
}

impl<T: Lift<S> + ?Sized, S: Real> Capture<'_, T, S> {
    /// Lifts the value.
    pub fn lift_or_keep(self) -> T::Lifted {
        self.value.lift(self.origin)
    }
}

/// The steps of a [`Capture`] for the types that need nothing special.
pub trait CaptureAny<T: ?Sized, S: Real>: Sized {
    /// The value and its origin.
    fn parts(&self) -> (&T, Origin);

    /// Does nothing.
    fn peel(self) -> Self {
        self
    }

    /// Does nothing.
    fn constant_if_integer(self) -> Self {
        self
    }

    /// Does nothing.
    fn settle(self) -> Self {
        self
    }

    /// Lifts the value.
    fn lift(self) -> T::Lifted
    where
        T: Lift<S>,
    {
        let (value, origin) = self.parts();
        value.lift(origin)
    }

    /// Copies a value that cannot be lifted.
    fn lift_or_keep(self) -> T
    where
        T: Copy,
    {
        *self.parts().0
    }

    /// `value[key]`, after lifting both.
    fn item(self, key: impl HostInteger, origin: Origin) -> <T::Lifted as ops::Index<S::Int>>::Item
    where
        T: Lift<S, Lifted: ops::Index<S::Int>>,
    {
        ops::index(self.lift(), Int::from_host(key.wide(), origin))
    }
}

impl<T: ?Sized, S: Real> CaptureAny<T, S> for Capture<'_, T, S> {
    fn parts(&self) -> (&T, Origin) {
        (self.value, self.origin)
    }
}
