//! The types that particles, nodes and tables hold, and their flattening into scalars.

use std::marker::PhantomData;
use std::ops::Range;

use summand_ir::{Bits, Traced, TracedBool, TracedInt, TracedScalar, Type};
use summand_math::{Enum, HostReal, Matrix, Tensor3, Tensor4, Variants, Vector};

use crate::Mesh;

/// One scalar of a flattened field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Component {
    /// Its path, such as `F[0][1]`.
    pub name: String,
    /// Its type.
    pub ty: Type,
}

/// A type that can be stored on a device. `#[fields]` implements it for structs and enums.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot be stored in particles, a grid or a table",
    note = "fields are f32, f64, i32, u32, bool, vectors, matrices, tensors, arrays, \
            and structs or plain enums marked `#[fields]`"
)]
pub trait Field: Copy + 'static {
    /// The precision of its reals; `f64` if it has none.
    type Real: Float;
    /// The [`Mesh`] of its dimension, or [`NoDimension`].
    type Mesh: Dimension;
    /// The number of its scalars.
    const LEN: usize;

    /// Lists its scalars, with names that start with `path`.
    fn describe(path: &str, components: &mut Vec<Component>);

    /// Hands over its scalars in order.
    fn encode(&self, put: &mut impl FnMut(Bits));

    /// The inverse of [`Self::encode`].
    fn decode(next: &mut impl FnMut() -> Bits) -> Self;
}

/// `f32` or `f64`: the bound for code that is generic over the precision of stored data.
pub trait Float: HostReal + Field<Real = Self, Mesh = NoDimension> {}

/// A `#[fields]` struct.
#[diagnostic::on_unimplemented(message = "`{Self}` needs `#[fields]` above its definition")]
pub trait Fields: Field {
    /// A struct with the same field names, each a [`Slot`].
    type Slots: Copy;
    /// Where each field is.
    const SLOTS: Self::Slots;
}

/// A `#[fields]` struct with a `#[position]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no position, so it has no place on a grid",
    note = "mark the field that holds it: `#[position] x: Vec2<f64>`"
)]
pub trait Positioned: Fields {
    /// A vector.
    type Position: Position;
    /// Where it is.
    const POSITION: Slot<Self::Position>;
}

/// What `#[position]` may mark.
#[diagnostic::on_unimplemented(
    message = "a position is a vector of `f32` or `f64`, but this is a `{Self}`",
    note = "in one dimension, write `Vec1<f64>`"
)]
pub trait Position: Field {}

#[diagnostic::do_not_recommend]
impl<T: Float, const D: usize> Position for Vector<T, D> {}

/// The mesh of a node type that holds no vector: write `Grid<Node, Mesh<2>>` for such a grid.
#[derive(Clone, Copy, Debug)]
pub struct NoDimension;

/// A [`Mesh`] or [`NoDimension`].
pub trait Dimension {
    /// This if it is a mesh, and else `Other`.
    type Or<Other: Dimension>: Dimension;
}

impl Dimension for NoDimension {
    type Or<Other: Dimension> = Other;
}

impl<const D: usize> Dimension for Mesh<D> {
    type Or<Other: Dimension> = Self;
}

/// Names one field of a `#[fields]` struct.
#[derive(Debug)]
pub struct Slot<T>(usize, PhantomData<T>);

impl<T> Clone for Slot<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Slot<T> {}

impl<T: Field> Slot<T> {
    /// The field whose first scalar has this number.
    pub(crate) const fn at(first: usize) -> Self {
        Self(first, PhantomData)
    }

    /// The field that starts at `first`, which then moves past it.
    #[doc(hidden)]
    pub const fn next(first: &mut usize) -> Self {
        *first += T::LEN;
        Self::at(*first - T::LEN)
    }

    pub(crate) fn components(self) -> Range<usize> {
        self.0..self.0 + T::LEN
    }
}

pub(crate) fn components_of<T: Field>() -> Vec<Component> {
    let mut components = Vec::new();
    T::describe("", &mut components);
    components
}

pub(crate) fn types_of(components: &[Component]) -> Vec<Type> {
    components.iter().map(|component| component.ty).collect()
}

pub(crate) fn decode<T: Field>(row: &[Bits]) -> T {
    let mut scalars = row.iter().copied();
    T::decode(&mut || scalars.next().unwrap_or_default())
}

pub(crate) fn encode<T: Field>(value: &T, row: &mut [Bits]) {
    let mut next = 0;
    value.encode(&mut |bits| {
        row[next] = bits;
        next += 1;
    });
}

macro_rules! scalar_field {
    ($host:ty, $staged:ty, $real:ty, $encode:expr, $decode:expr) => {
        #[diagnostic::do_not_recommend]
        impl Field for $host {
            type Real = $real;
            type Mesh = NoDimension;
            const LEN: usize = 1;

            fn describe(path: &str, components: &mut Vec<Component>) {
                components.push(Component { name: path.into(), ty: <$staged>::TYPE });
            }

            fn encode(&self, put: &mut impl FnMut(Bits)) {
                put(Bits($encode(*self).into()));
            }

            fn decode(next: &mut impl FnMut() -> Bits) -> Self {
                $decode(next().0)
            }
        }
    };
}
scalar_field!(f32, Traced<f32>, f32, f32::to_bits, |bits| f32::from_bits(bits as u32));
scalar_field!(f64, Traced<f64>, f64, f64::to_bits, f64::from_bits);
scalar_field!(i32, TracedInt<i32>, f64, i32::cast_unsigned, |bits| bits as i32);
scalar_field!(u32, TracedInt<u32>, f64, u64::from, |bits| bits as u32);
scalar_field!(bool, TracedBool, f64, u64::from, |bits| bits != 0);

impl Float for f32 {}
impl Float for f64 {}

#[diagnostic::do_not_recommend]
impl<E: Variants + 'static, T: Float> Field for Enum<E, T> {
    type Real = T;
    type Mesh = NoDimension;
    const LEN: usize = 1;

    fn describe(path: &str, components: &mut Vec<Component>) {
        i32::describe(path, components);
    }

    fn encode(&self, put: &mut impl FnMut(Bits)) {
        self.index().encode(put);
    }

    fn decode(next: &mut impl FnMut() -> Bits) -> Self {
        Self::from_index(i32::decode(next))
    }
}

#[diagnostic::do_not_recommend]
impl<T: Field, const N: usize> Field for [T; N] {
    type Real = T::Real;
    type Mesh = T::Mesh;
    const LEN: usize = N * T::LEN;

    fn describe(path: &str, components: &mut Vec<Component>) {
        (0..N).for_each(|n| T::describe(&format!("{path}[{n}]"), components));
    }

    fn encode(&self, put: &mut impl FnMut(Bits)) {
        self.iter().for_each(|item| item.encode(put));
    }

    fn decode(next: &mut impl FnMut() -> Bits) -> Self {
        std::array::from_fn(|_| T::decode(next))
    }
}

macro_rules! tensor_field {
    ($name:ident<$first:ident $(, $size:ident)*>, $array:ty) => {
        #[diagnostic::do_not_recommend]
        impl<T: Field, const $first: usize $(, const $size: usize)*> Field
            for $name<T, $first $(, $size)*>
        {
            type Real = T::Real;
            type Mesh = Mesh<$first>;
            const LEN: usize = <$array>::LEN;

            fn describe(path: &str, components: &mut Vec<Component>) {
                <$array>::describe(path, components);
            }

            fn encode(&self, put: &mut impl FnMut(Bits)) {
                self.0.encode(put);
            }

            fn decode(next: &mut impl FnMut() -> Bits) -> Self {
                Self(Field::decode(next))
            }
        }
    };
}
tensor_field!(Vector<D>, [T; D]);
tensor_field!(Matrix<R, C>, [[T; C]; R]);
tensor_field!(Tensor3<D>, [[[T; D]; D]; D]);
tensor_field!(Tensor4<D>, [[[[T; D]; D]; D]; D]);

macro_rules! tuple_fields {
    () => {};
    ($first:ident $($rest:ident)*) => {
        #[allow(non_snake_case)]
        #[diagnostic::do_not_recommend]
        impl<$first: Field, $($rest: Field),*> Field for ($first, $($rest,)*) {
            type Real = $first::Real;
            type Mesh = $first::Mesh;
            const LEN: usize = $first::LEN $(+ $rest::LEN)*;

            fn describe(path: &str, components: &mut Vec<Component>) {
                let parts = [$first::describe $(, $rest::describe)*];
                for (n, describe) in parts.into_iter().enumerate() {
                    describe(&format!("{path}.{n}"), components);
                }
            }

            fn encode(&self, put: &mut impl FnMut(Bits)) {
                let ($first, $($rest,)*) = self;
                $first.encode(put);
                $($rest.encode(put);)*
            }

            fn decode(next: &mut impl FnMut() -> Bits) -> Self {
                ($first::decode(next), $($rest::decode(next),)*)
            }
        }

        tuple_fields!($($rest)*);
    };
}
tuple_fields!(A B C D E F G H);
