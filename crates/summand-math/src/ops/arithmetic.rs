//! `+`, `-`, `*`, `/` and `%`.

use super::{Op, Operand, kind};
use crate::{Bool, Identity, Int, Matrix, Number, Real, Tensor3, Tensor4, Vector, dot};

operator! {
    /// `left + right`.
    Add, add,
    message = "cannot add a `{L}` and a `{R}`",
    label = "both sides of `+` must have the same shape and the same kind of number",
    note = "to add `s` along a diagonal write `s * I`, and to every component `Vector::splat(s)`"
}

operator! {
    /// `left - right`.
    Sub, sub,
    message = "cannot subtract a `{R}` from a `{L}`",
    label = "both sides of `-` must have the same shape and the same kind of number",
    note = "to subtract `s` along a diagonal write `s * I`, and from every component \
            `Vector::splat(s)`"
}

operator! {
    /// `left * right`: a scaling, or a product that sums over one index.
    Mul, mul,
    message = "cannot multiply a `{L}` by a `{R}`",
    label = "the shapes or the kinds of number do not match",
    note = "for two vectors write `dot(a, b)`, `outer(a, b)`, `cross(a, b)` or `hadamard(a, b)`",
    note = "convert between integers, `f32` and `f64` with `as`"
}

operator! {
    /// `left / right`, where `right` is a number.
    Div, div,
    message = "cannot divide a `{L}` by a `{R}`",
    label = "the divisor must be one number, of the same kind as the dividend's",
    note = "to divide by a matrix, multiply by `inv(A)`"
}

operator! {
    /// As [`div`], but a real divisor that is exactly zero gives zero.
    DivOrZero<Kind>, div_or_zero,
    message = "cannot divide a `{L}` by a `{R}`",
    label = "the divisor must be one number, of the same kind as the dividend's",
    note = "to divide by a matrix, multiply by `inv(A)`"
}

operator! {
    /// `left % right`.
    Rem, rem,
    message = "cannot take the remainder of a `{L}` divided by a `{R}`",
    label = "`%` takes a number or a vector, and a number of the same kind"
}

/// No type has this.
pub trait Impossible {}

/// `-operand`.
pub fn neg<T: Operand>(operand: T) -> T {
    operand.map_components(Number::negated)
}

rule!([T: Operand] Add::add(a: T, b: T) -> T { a.zip_components(b, Number::plus) });
rule!([T: Operand] Sub::sub(a: T, b: T) -> T { a.zip_components(b, Number::minus) });
rule!([N: Number] Mul::mul(a: N, b: N) -> N { a.times(b) });
// Without this rival, rustc would give two vectors the rule above and report its result as well.
rule!([N: Impossible, const D: usize] Mul::mul(a: Vector<N, D>, _: Vector<N, D>) -> Vector<N, D> {
    a
});
rule!([N: Number] Rem::rem(a: N, b: N) -> N { a % b });
rule!([N: Number, const D: usize] Rem::rem(a: Vector<N, D>, b: N) -> Vector<N, D> {
    a.map(|a| a % b)
});

rule!([N: Number, T: Operand<Scalar = N>] Div::div(a: T, b: N) -> T {
    a.map_components(|a| a / b)
});
rule!([K: Int, T: Operand<Scalar = K>] DivOrZero<kind::Integers>::div_or_zero(a: T, b: K) -> T {
    div(a, b)
});
rule!([S: Real, T: Operand<Scalar = S>] DivOrZero<kind::Reals>::div_or_zero(a: T, b: S) -> T {
    let zero = S::whole(0);
    b.equal(zero).select(a.map_components(|_| zero), div(a, b))
});

macro_rules! scaling {
    ($($name:ident<$($size:ident),*>;)*) => {$(
        rule!([N: Number, $(const $size: usize),*]
            Mul::mul(a: N, b: $name<N, $($size),*>) -> $name<N, $($size),*> {
                b.map_components(|b| a.times(b))
            }
        );
        rule!([N: Number, $(const $size: usize),*]
            Mul::mul(a: $name<N, $($size),*>, b: N) -> $name<N, $($size),*> {
                a.map_components(|a| a.times(b))
            }
        );
    )*};
}
scaling! { Vector<D>; Matrix<R, C>; Tensor3<D>; Tensor4<D>; Identity<>; }

rule!([N: Number, const R: usize, const C: usize]
    Mul::mul(a: Matrix<N, R, C>, b: Vector<N, C>) -> Vector<N, R> {
        Vector(a.rows().map(|row| dot(row, b)))
    }
);
rule!([N: Number, const R: usize, const K: usize, const C: usize]
    Mul::mul(a: Matrix<N, R, K>, b: Matrix<N, K, C>) -> Matrix<N, R, C> {
        let columns = b.columns();
        Matrix(a.rows().map(|row| columns.map(|column| dot(row, column))))
    }
);
rule!([N: Number, const D: usize] Mul::mul(a: Tensor3<N, D>, b: Vector<N, D>) -> Matrix<N, D> {
    Matrix::from_fn(|i, j| dot(Vector(a.0[i][j]), b))
});

rule!([N: Number] Mul::mul(a: Identity<N>, b: Identity<N>) -> Identity<N> { mul(a.0, b) });

macro_rules! scaling_by_identity {
    ($($name:ident<$($size:ident),*>;)*) => {$(
        rule!([N: Number, $(const $size: usize),*]
            Mul::mul(a: Identity<N>, b: $name<N, $($size),*>) -> $name<N, $($size),*> {
                mul(a.0, b)
            }
        );
        rule!([N: Number, $(const $size: usize),*]
            Mul::mul(a: $name<N, $($size),*>, b: Identity<N>) -> $name<N, $($size),*> {
                mul(a, b.0)
            }
        );
    )*};
}
scaling_by_identity! { Vector<D>; Matrix<R, C>; }

rule!([N: Number, const D: usize] Add::add(a: Matrix<N, D>, b: Identity<N>) -> Matrix<N, D> {
    Matrix::from_fn(|i, j| if i == j { a[(i, j)].plus(b.0) } else { a[(i, j)] })
});
rule!([N: Number, const D: usize] Add::add(a: Identity<N>, b: Matrix<N, D>) -> Matrix<N, D> {
    add(b, a)
});
rule!([N: Number, const D: usize] Sub::sub(a: Matrix<N, D>, b: Identity<N>) -> Matrix<N, D> {
    Matrix::from_fn(|i, j| if i == j { a[(i, j)].minus(b.0) } else { a[(i, j)] })
});
rule!([N: Number, const D: usize] Sub::sub(a: Identity<N>, b: Matrix<N, D>) -> Matrix<N, D> {
    Matrix::from_fn(|i, j| if i == j { a.0.minus(b[(i, j)]) } else { b[(i, j)].negated() })
});
