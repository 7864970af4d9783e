//! Takes a host value into a body, in a way that depends on its type.
//!
//! Each step is an inherent method of [`Capture`] for the special types, and a method of
//! [`CaptureAny`] for the rest. Rust prefers the first where it applies.

use std::marker::PhantomData;
use std::ops::Deref;
use std::rc::Rc;
use std::sync::Arc;

use summand_math::{Bool, Fault, Int, Lift, Origin, Real, ops};

use crate::staging::Ambient;

/// A borrowed host value on its way into code over `S`.
pub struct Capture<'a, T: ?Sized, S> {
    value: &'a T,
    origin: Origin,
    real: Ambient<S>,
}

/// Any of Rust's integers but `u128`.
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
integers!(i8 i16 i32 i64 isize u8 u16 usize; u32 u64 i128);

/// A captured `T` that becomes an `i32`, whichever integer `T` turns out to be.
pub struct Settled<T, S: Real>(S::Int, PhantomData<T>);

/// The last step for a `Settled` integer. Its result depends on `T`, so that a name which
/// rustc cannot find does not pass for an integer and cause more errors.
pub trait LiftSettled: Sized {
    /// The lifted integer.
    type Output;

    /// Gives that.
    fn lift(self) -> Self::Output;

    /// Gives that.
    fn lift_or_keep(self) -> Self::Output {
        self.lift()
    }
}

impl<T, S: Real> LiftSettled for Settled<T, S> {
    type Output = S::Int;

    fn lift(self) -> S::Int {
        self.0
    }
}

/// What is captured by capturing what it points to.
pub trait Reference: Deref {}

impl<T: ?Sized> Reference for &T {}
impl<T: ?Sized> Reference for &mut T {}
impl<T: ?Sized> Reference for Box<T> {}
impl<T: ?Sized> Reference for Rc<T> {}
impl<T: ?Sized> Reference for Arc<T> {}

/// A [`Capture`] whose value can be lifted.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot capture a `{T}`",
    note = "put a `Vec` or a slice in a `Table`, and mark a struct or an enum with `#[fields]`",
    note = "the host evaluates only fields, methods without arguments and subscripts; \
            compute anything else before the kernel"
)]
pub trait Liftable<T: ?Sized, S, Kind> {
    /// The lifted value.
    type Output;

    /// Lifts it.
    fn lifted(self) -> Self::Output;
}

#[diagnostic::do_not_recommend]
impl<T: Lift<S> + ?Sized, S: Real> Liftable<T, S, ()> for Capture<'_, T, S> {
    type Output = T::Lifted;

    fn lifted(self) -> T::Lifted {
        self.value.lift(self.origin)
    }
}
or_give_up!([T: ?Sized, S] Liftable<T, S>::lifted());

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
sequences!([] [T], [const N: usize] [T; N], [] Vec<T>);

impl<'a, T: ?Sized, S: Real> Capture<'a, T, S> {
    /// Starts to capture `value`.
    pub fn new(real: Ambient<S>, origin: Origin, value: &'a T) -> Self {
        Self { value, origin, real }
    }
}

impl<'a, T: Reference, S: Real> Capture<'a, T, S> {
    /// Looks through a reference.
    pub fn peel(self) -> Capture<'a, T::Target, S> {
        Capture::new(self.real, self.origin, &**self.value)
    }
}

impl<T: HostInteger, S: Real> Capture<'_, T, S> {
    /// Makes an integer part of the code.
    pub fn constant_if_integer(self) -> Self {
        Self { origin: Origin::Constant, ..self }
    }
}

impl<T: BecomesInt, S: Real> Capture<'_, T, S> {
    /// Lifts an integer, whose lifted type is then known at once.
    pub fn settle(self) -> Settled<T, S> {
        Settled(Int::from_host(self.value.wide(), self.origin), PhantomData)
    }
}

impl<'a, T: Sequence + ?Sized, S: Real> Capture<'a, T, S> {
    /// `value[key]`, on the host. A key out of range fails only if the kernel gets here.
    #[track_caller]
    pub fn item(self, key: impl HostInteger, _: Origin) -> &'a T::Item {
        let items = self.value.items();
        let Some(item) = usize::try_from(key.wide()).ok().and_then(|key| items.get(key)) else {
            self.real.truth(false).require(Fault::Index);
            return items.first().expect("a captured subscript needs at least one item");
        };
        item
    }
}

impl<T: Lift<S> + ?Sized, S: Real> Capture<'_, T, S> {
    /// Lifts the value.
    pub fn lift_or_keep(self) -> T::Lifted {
        self.lifted()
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
    fn lift<Kind>(self) -> <Self as Liftable<T, S, Kind>>::Output
    where
        Self: Liftable<T, S, Kind>,
    {
        self.lifted()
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
        let (value, of_value) = self.parts();
        ops::index(value.lift(of_value), Int::from_host(key.wide(), origin))
    }
}

impl<T: ?Sized, S: Real> CaptureAny<T, S> for Capture<'_, T, S> {
    fn parts(&self) -> (&T, Origin) {
        (self.value, self.origin)
    }
}
