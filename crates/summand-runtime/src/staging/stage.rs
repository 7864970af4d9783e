//! The forms that stored types take inside a kernel.

use std::marker::PhantomData;

use summand_ir::{Traced, TracedBool, TracedInt, TracedScalar, Type, Value as Handle};
use summand_math::{Enum, Matrix, Real, Tensor3, Tensor4, Value, Variants, Vector};

use crate::{Field, Float};

/// Stands for the real `S` of a body's literals and captures, where code cannot name that type.
#[derive(Clone, Copy)]
pub struct Ambient<S>(PhantomData<S>);

impl<S: Real> Ambient<S> {
    /// The only value.
    pub const REAL: Self = Self(PhantomData);
}

/// A field as a kernel of precision `P` sees it.
///
/// Stored reals keep their own precision. An enum has none, so it takes `P`.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot be stored in particles, a grid or a table",
    note = "fields are f32, f64, i32, u32, bool, vectors, matrices, tensors, arrays, \
            and structs or plain enums marked `#[fields]`"
)]
pub trait Stage<P: Float>: Field {
    /// What the kernel sees.
    type Staged: Value;

    /// Assembles that from one traced value for each scalar.
    fn stage(next: &mut impl FnMut(Type) -> Handle) -> Self::Staged;
}

/// A kernel's value that can be brought back to the host.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot return a `{Self}`",
    note = "it can return numbers, tensors, `#[fields]` types, and tuples or arrays of those"
)]
pub trait Staged: Value {
    /// What the host sees.
    type Host: Stage<f64>;
}

macro_rules! scalar {
    ([$($generics:tt)*] $host:ty, $staged:ty) => {
        #[diagnostic::do_not_recommend]
        impl<P: Float, $($generics)*> Stage<P> for $host {
            type Staged = $staged;

            fn stage(next: &mut impl FnMut(Type) -> Handle) -> $staged {
                <$staged>::wrap(next(<$staged>::TYPE))
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Staged for $staged {
            type Host = $host;
        }
    };
}
scalar!([T: Float] T, Traced<T>);
scalar!([] i32, TracedInt<i32>);
scalar!([] u32, TracedInt<u32>);
scalar!([] bool, TracedBool);

impl<P: Float, E: Variants + 'static, T: Float> Stage<P> for Enum<E, T> {
    type Staged = Enum<E, Traced<T>>;

    fn stage(next: &mut impl FnMut(Type) -> Handle) -> Self::Staged {
        Enum::from_index(<i32 as Stage<P>>::stage(next))
    }
}

#[diagnostic::do_not_recommend]
impl<E: Stage<f64>, P: Float> Staged for Enum<E, Traced<P>> {
    type Host = E;
}

impl<P: Float, T: Stage<P>, const N: usize> Stage<P> for [T; N] {
    type Staged = [T::Staged; N];

    fn stage(next: &mut impl FnMut(Type) -> Handle) -> Self::Staged {
        std::array::from_fn(|_| T::stage(next))
    }
}

#[diagnostic::do_not_recommend]
impl<S: Staged, const N: usize> Staged for [S; N] {
    type Host = [S::Host; N];
}

macro_rules! tensor {
    ($name:ident<$($size:ident),+>, $array:ty) => {
        impl<P: Float, T: Stage<P>, $(const $size: usize),+> Stage<P> for $name<T, $($size),+> {
            type Staged = $name<T::Staged, $($size),+>;

            fn stage(next: &mut impl FnMut(Type) -> Handle) -> Self::Staged {
                $name(<$array>::stage(next))
            }
        }

        #[diagnostic::do_not_recommend]
        impl<S: Staged, $(const $size: usize),+> Staged for $name<S, $($size),+> {
            type Host = $name<S::Host, $($size),+>;
        }
    };
}
tensor!(Vector<D>, [T; D]);
tensor!(Matrix<R, C>, [[T; C]; R]);
tensor!(Tensor3<D>, [[[T; D]; D]; D]);
tensor!(Tensor4<D>, [[[[T; D]; D]; D]; D]);

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<P: Float, $first: Stage<P>, $($rest: Stage<P>),*> Stage<P> for ($first, $($rest,)*) {
            type Staged = ($first::Staged, $($rest::Staged,)*);

            fn stage(next: &mut impl FnMut(Type) -> Handle) -> Self::Staged {
                ($first::stage(next), $($rest::stage(next),)*)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$first: Staged, $($rest: Staged),*> Staged for ($first, $($rest,)*) {
            type Host = ($first::Host, $($rest::Host,)*);
        }

        tuples!($($rest)*);
    };
}
tuples!(A B C D E F G H);
