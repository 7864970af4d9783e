//! Vectors.

use std::ops::{Deref, DerefMut};

use crate::ops::{self, kind};
use crate::{Int, Number, Real};

/// A column of `D` reals or integers. Up to three components are also the fields `x`, `y`, `z`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Vector<S, const D: usize>(pub [S; D]);

/// A vector on a line.
pub type Vec1<S> = Vector<S, 1>;
/// A vector in the plane.
pub type Vec2<S> = Vector<S, 2>;
/// A vector in space.
pub type Vec3<S> = Vector<S, 3>;

/// The vector `(x)`.
pub const fn vec1<S: Number>(x: S) -> Vec1<S> {
    Vector([x])
}

/// The vector `(x, y)`.
pub const fn vec2<S: Number>(x: S, y: S) -> Vec2<S> {
    Vector([x, y])
}

/// The vector `(x, y, z)`.
pub const fn vec3<S: Number>(x: S, y: S, z: S) -> Vec3<S> {
    Vector([x, y, z])
}

/// Names the integer that counts the axes of a vector of `Self`, so that a literal infers it.
pub trait Axis<Kind>: Number {
    /// `Self::Int` for a real, and `Self` for an integer.
    type Int: Int;
}

impl<S: Real> Axis<kind::Reals> for S {
    type Int = S::Int;
}

impl<K: Int> Axis<kind::Integers> for K {
    type Int = K;
}

impl<S, const D: usize> Vector<S, D> {
    /// Has `f(i)` in component `i`.
    pub fn from_fn(f: impl FnMut(usize) -> S) -> Self {
        Self(std::array::from_fn(f))
    }
}

impl<S: Number, const D: usize> Vector<S, D> {
    /// The unit vector along `axis`, which counts from zero.
    pub fn unit<Kind>(axis: <S as Axis<Kind>>::Int) -> Self
    where
        S: Axis<Kind>,
    {
        ops::with_index(Self::zero(), axis, S::whole(1))
    }

    /// See [`dot`](crate::dot).
    pub fn dot(self, other: Self) -> S {
        crate::dot(self, other)
    }
}

impl<S: Number> Vec2<S> {
    /// See [`perp`](crate::perp).
    pub fn perp(self) -> Self {
        crate::perp(self)
    }
}

impl<S: Number> Vec3<S> {
    /// See [`cross`](crate::cross).
    pub fn cross(self, other: Self) -> Self {
        crate::cross(self, other)
    }
}

macro_rules! named_components {
    ($size:literal: $name:ident { $($field:ident)+ }) => {
        #[doc = concat!("The components of a [`Vec", $size, "`], by name.")]
        #[derive(Debug)]
        #[repr(C)]
        pub struct $name<S> {
            $(#[doc = concat!("The component along ", stringify!($field), ".")] pub $field: S,)+
        }

        #[allow(unsafe_code)]
        impl<S> Deref for Vector<S, $size> {
            type Target = $name<S>;

            fn deref(&self) -> &$name<S> {
                // SAFETY: a `repr(C)` struct of N fields of type `S` has the layout of `[S; N]`.
                unsafe { &*std::ptr::from_ref(&self.0).cast() }
            }
        }

        #[allow(unsafe_code)]
        impl<S> DerefMut for Vector<S, $size> {
            fn deref_mut(&mut self) -> &mut $name<S> {
                // SAFETY: as in `deref`, and the borrow is exclusive.
                unsafe { &mut *std::ptr::from_mut(&mut self.0).cast() }
            }
        }
    };
}
named_components!(1: X { x });
named_components!(2: Xy { x y });
named_components!(3: Xyz { x y z });
