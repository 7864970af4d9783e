//! Rust's operators on tensors, for code outside the macros. Each forwards to [`ops`].

use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, DivAssign, Index, IndexMut, Mul, MulAssign, Neg};
use std::ops::{Sub, SubAssign};

use crate::ops::{self, Op};
use crate::{Identity, Matrix, Number, Tensor3, Tensor4, Vector};

macro_rules! binary {
    ($name:ident<$($size:ident),*>: $op:ident::$run:ident, $assign:ident::$update:ident) => {
        impl<S: Number, Right, $(const $size: usize),*> $op<Right> for $name<S, $($size),*>
        where
            Op: ops::$op<Self, Right>,
        {
            type Output = <Op as ops::$op<Self, Right>>::Output;

            fn $run(self, right: Right) -> Self::Output {
                ops::$run(self, right)
            }
        }

        impl<S: Number, Right, $(const $size: usize),*> $assign<Right> for $name<S, $($size),*>
        where
            Op: ops::$op<Self, Right, Output = Self>,
        {
            fn $update(&mut self, right: Right) {
                *self = ops::$run(*self, right);
            }
        }
    };
}

macro_rules! scalar_on_the_left {
    ($name:ident<$($size:ident),*>: $scalar:ty) => {
        impl<$(const $size: usize),*> Mul<$name<$scalar, $($size),*>> for $scalar {
            type Output = $name<$scalar, $($size),*>;

            fn mul(self, right: Self::Output) -> Self::Output {
                ops::mul(self, right)
            }
        }
    };
}

macro_rules! arithmetic {
    ($($name:ident<$($size:ident),*>;)*) => {$(
        binary!($name<$($size),*>: Add::add, AddAssign::add_assign);
        binary!($name<$($size),*>: Sub::sub, SubAssign::sub_assign);
        binary!($name<$($size),*>: Mul::mul, MulAssign::mul_assign);
        binary!($name<$($size),*>: Div::div, DivAssign::div_assign);
        scalar_on_the_left!($name<$($size),*>: f32);
        scalar_on_the_left!($name<$($size),*>: f64);
        scalar_on_the_left!($name<$($size),*>: i32);

        impl<S: Number, $(const $size: usize),*> Neg for $name<S, $($size),*> {
            type Output = Self;

            fn neg(self) -> Self {
                ops::neg(self)
            }
        }

        impl<S: Number, $(const $size: usize),*> Sum for $name<S, $($size),*> {
            fn sum<Terms: Iterator<Item = Self>>(terms: Terms) -> Self {
                terms.reduce(ops::add).unwrap_or_else(crate::Value::blank)
            }
        }

        impl<'a, S: Number, $(const $size: usize),*> Sum<&'a Self> for $name<S, $($size),*> {
            fn sum<Terms: Iterator<Item = &'a Self>>(terms: Terms) -> Self {
                terms.copied().sum()
            }
        }
    )*};
}
arithmetic! { Vector<D>; Matrix<R, C>; Tensor3<D>; Tensor4<D>; Identity<>; }

macro_rules! subscript {
    ($name:ident<$($size:ident),+>[$pattern:tt: $key:ty] => $([$at:ident])+: $output:ty) => {
        impl<S, $(const $size: usize),+> Index<$key> for $name<S, $($size),+> {
            type Output = $output;

            fn index(&self, $pattern: $key) -> &$output {
                &self.0$([$at])+
            }
        }

        impl<S, $(const $size: usize),+> IndexMut<$key> for $name<S, $($size),+> {
            fn index_mut(&mut self, $pattern: $key) -> &mut $output {
                &mut self.0$([$at])+
            }
        }
    };
}
subscript!(Vector<D>[i: usize] => [i]: S);
subscript!(Matrix<R, C>[i: usize] => [i]: [S; C]);
subscript!(Matrix<R, C>[(i, j): (usize, usize)] => [i][j]: S);
subscript!(Tensor3<D>[(i, j, k): (usize, usize, usize)] => [i][j][k]: S);
subscript!(Tensor4<D>[(i, j, k, l): (usize, usize, usize, usize)] => [i][j][k][l]: S);
