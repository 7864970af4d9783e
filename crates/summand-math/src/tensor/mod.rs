//! Tensors of rank 1 to 4, and what all ranks share.

mod higher;
mod matrix;
mod operators;
mod products;
mod vector;

pub use higher::{Tensor3, Tensor4};
pub(crate) use matrix::above_diagonal;
pub use matrix::{Identity, Mat1, Mat2, Mat3, Matrix};
pub use matrix::{det, dev, diag, diagonal, inv, mat2, mat3, skew, sym, tr, transpose};
pub(crate) use products::contract;
pub use products::{cross, cross2, dot, hadamard, norm, norm_squared, normalize, perp};
pub use vector::{Axis, Vec1, Vec2, Vec3, Vector, X, Xy, Xyz, vec1, vec2, vec3};

use crate::ops::Operand;
use crate::{Leaf, Lift, Number, Origin, Real, Value};

/// A vector, a matrix or a tensor of higher rank.
#[diagnostic::on_unimplemented(message = "expected a vector or a matrix, but this is a `{Self}`")]
pub trait Tensor: Operand {
    /// Every component, with the last index running fastest.
    fn components(&self) -> &[Self::Scalar];

    /// Every component, for writing.
    fn components_mut(&mut self) -> &mut [Self::Scalar];
}

/// Adds from the left. Starting from zero would cost a kernel an addition that it may not drop.
pub(crate) fn total<N: Number>(terms: impl IntoIterator<Item = N>) -> N {
    terms.into_iter().reduce(N::plus).unwrap_or_else(|| N::whole(0))
}

/// Wraps `$inner` in one array type or one `map` for each index.
macro_rules! nested {
    (type $inner:ty;) => { $inner };
    (type $inner:ty; $first:ident $($rest:ident)*) => { [nested!(type $inner; $($rest)*); $first] };
    (map $items:expr, $f:ident;) => { $f($items) };
    (map $items:expr, $f:ident; $first:ident $($rest:ident)*) => {
        $items.map(|item| nested!(map item, $f; $($rest)*))
    };
    (flat $items:expr, $flatten:ident; $last:ident) => { $items };
    (flat $items:expr, $flatten:ident; $first:ident $($rest:ident)+) => {
        nested!(flat $items.$flatten(), $flatten; $($rest)+)
    };
    (fill $value:expr;) => { $value };
    (fill $value:expr; $first:ident $($rest:ident)*) => {
        [nested!(fill $value; $($rest)*); $first]
    };
}

macro_rules! tensor {
    ($name:ident<$($size:ident),+> indexed by $($extent:ident)+) => {
        impl<S, $(const $size: usize),+> $name<S, $($size),+> {
            /// Has `value` in every component.
            pub const fn splat(value: S) -> Self
            where
                S: Copy,
            {
                Self(nested!(fill value; $($extent)+))
            }

            /// Applies `f` to every component.
            pub fn map<T>(self, mut f: impl FnMut(S) -> T) -> $name<T, $($size),+> {
                $name(nested!(map self.0, f; $($extent)+))
            }
        }

        impl<S: Number, $(const $size: usize),+> $name<S, $($size),+> {
            /// Zero in every component.
            pub fn zero() -> Self {
                Self::splat(S::whole(0))
            }

            /// Converts every component as `as` does.
            pub fn cast<N: Number>(self) -> $name<N, $($size),+> {
                self.map(S::cast)
            }

            /// The sum of the components.
            pub fn sum(self) -> S {
                total(self.components().iter().copied())
            }

            /// The product of the components.
            pub fn product(self) -> S {
                self.reduce(S::times)
            }

            /// The least component.
            pub fn min_element(self) -> S {
                self.reduce(S::smaller)
            }

            /// The greatest component.
            pub fn max_element(self) -> S {
                self.reduce(S::larger)
            }

            /// The sum of the squares of the components.
            pub fn norm_squared(self) -> S {
                norm_squared(self)
            }

            fn reduce(self, f: impl FnMut(S, S) -> S) -> S {
                const { assert!($($size > 0)&&+, "the tensor has no components") };
                let components = self.components();
                components[1..].iter().copied().fold(components[0], f)
            }
        }

        impl<S: Real, $(const $size: usize),+> $name<S, $($size),+> {
            /// The root of the sum of the squares of the components.
            pub fn norm(self) -> S {
                norm(self)
            }

            /// Divides by the norm. Zero gives NaN.
            pub fn normalize(self) -> Self {
                normalize(self)
            }
        }

        impl<S: Number, $(const $size: usize),+> Tensor for $name<S, $($size),+> {
            fn components(&self) -> &[S] {
                nested!(flat self.0.as_slice(), as_flattened; $($extent)+)
            }

            fn components_mut(&mut self) -> &mut [S] {
                nested!(flat self.0.as_mut_slice(), as_flattened_mut; $($extent)+)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<S: Number, $(const $size: usize),+> Operand for $name<S, $($size),+> {
            type Scalar = S;

            fn zip_components(mut self, other: Self, mut f: impl FnMut(S, S) -> S) -> Self {
                for (mine, &theirs) in self.components_mut().iter_mut().zip(other.components()) {
                    *mine = f(*mine, theirs);
                }
                self
            }
        }

        impl<S: Value, $(const $size: usize),+> Value for $name<S, $($size),+> {
            fn blank() -> Self {
                Self(Value::blank())
            }

            fn visit(&mut self, visitor: &mut impl FnMut(Leaf<'_>)) {
                self.0.visit(visitor);
            }
        }

        impl<S: Real, H: Lift<S>, $(const $size: usize),+> Lift<S> for $name<H, $($size),+> {
            type Lifted = $name<H::Lifted, $($size),+>;

            fn lift(&self, origin: Origin) -> Self::Lifted {
                $name(Lift::<S>::lift(&self.0, origin))
            }
        }

        impl<S: Copy + Default, $(const $size: usize),+> Default for $name<S, $($size),+> {
            fn default() -> Self {
                Self::splat(S::default())
            }
        }

        impl<S, $(const $size: usize),+> From<nested!(type S; $($extent)+)>
            for $name<S, $($size),+>
        {
            fn from(components: nested!(type S; $($extent)+)) -> Self {
                Self(components)
            }
        }

        impl<S, $(const $size: usize),+> From<$name<S, $($size),+>>
            for nested!(type S; $($extent)+)
        {
            fn from(tensor: $name<S, $($size),+>) -> Self {
                tensor.0
            }
        }
    };
}
tensor!(Vector<D> indexed by D);
tensor!(Matrix<R, C> indexed by R C);
tensor!(Tensor3<D> indexed by D D D);
tensor!(Tensor4<D> indexed by D D D D);
