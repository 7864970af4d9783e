//! How host values enter generic code.

use crate::{Bool, HostReal, Identity, Int, Origin, Real};

/// A host value that code generic over `S` can use.
///
/// References do not implement this; method syntax looks through them.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot capture a `{Self}`",
    note = "put a `Vec` or a slice in a `Table`, and mark a struct or an enum with `#[fields]`"
)]
pub trait Lift<S: Real> {
    /// The same value in the precision of `S`, and traced if `S` is.
    type Lifted;

    /// Converts, as a constant or as a launch argument.
    fn lift(&self, origin: Origin) -> Self::Lifted;
}

// One impl for both precisions, so that an unsuffixed literal's type need not be known yet.
#[diagnostic::do_not_recommend]
impl<S: Real, H: HostReal> Lift<S> for H {
    type Lifted = S;

    fn lift(&self, origin: Origin) -> S {
        S::from_host((*self).into(), origin)
    }
}

macro_rules! lift_integers {
    ($($host:ty),+ => $lifted:ident) => {$(
        #[diagnostic::do_not_recommend]
        impl<S: Real> Lift<S> for $host {
            type Lifted = S::$lifted;

            fn lift(&self, origin: Origin) -> S::$lifted {
                Int::from_host(*self as i128, origin)
            }
        }
    )+};
}
lift_integers!(i8, i16, i32, i64, isize, u8, u16, usize => Int);
lift_integers!(u32, u64 => Uint);

#[diagnostic::do_not_recommend]
impl<S: Real> Lift<S> for bool {
    type Lifted = S::Bool;

    fn lift(&self, origin: Origin) -> S::Bool {
        Bool::from_host(*self, origin)
    }
}

#[diagnostic::do_not_recommend]
impl<S: Real, H: HostReal> Lift<S> for Identity<H> {
    type Lifted = Identity<S>;

    fn lift(&self, origin: Origin) -> Identity<S> {
        Identity(Lift::<S>::lift(&self.0, origin))
    }
}

impl<S: Real, H: Lift<S>, const N: usize> Lift<S> for [H; N] {
    type Lifted = [H::Lifted; N];

    fn lift(&self, origin: Origin) -> Self::Lifted {
        self.each_ref().map(|item| item.lift(origin))
    }
}

#[diagnostic::do_not_recommend]
impl<S: Real> Lift<S> for () {
    type Lifted = ();

    fn lift(&self, _: Origin) {}
}

macro_rules! lift_tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<S: Real, $first: Lift<S>, $($rest: Lift<S>),*> Lift<S> for ($first, $($rest,)*) {
            type Lifted = ($first::Lifted, $($rest::Lifted,)*);

            #[allow(non_snake_case)]
            fn lift(&self, origin: Origin) -> Self::Lifted {
                let ($first, $($rest,)*) = self;
                ($first.lift(origin), $($rest.lift(origin),)*)
            }
        }
        lift_tuples!($($rest)*);
    };
}
lift_tuples!(A B C D E F G H I J K L);
