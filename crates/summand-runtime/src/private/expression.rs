//! Literals, casts, subscripts and products in a body.

use summand_ir::Traced;
use summand_math::ops::{self, kind};
use summand_math::{
    Bool, Enum, Erased, Identity, Int, Matrix, Number, Origin, Real, Value, Vector,
};

use crate::Float;
use crate::staging::{Ambient, Stage};

impl<S: Real> Ambient<S> {
    /// A real literal.
    pub fn real(self, value: f64) -> S {
        S::literal(value)
    }

    /// An integer literal.
    pub fn whole(self, value: i64) -> S::Int {
        Number::whole(value)
    }

    /// `true` or `false`.
    pub fn truth(self, value: bool) -> S::Bool {
        Bool::from_host(value, Origin::Constant)
    }

    /// `I`, given what that name means outside the body.
    pub fn identity(self, _: &impl IsIdentity) -> Identity<S> {
        Identity(S::whole(1))
    }
}

/// The prelude's `I`, and no variable that hides it.
#[diagnostic::on_unimplemented(
    message = "`I` is the identity here, so your own `I`, a `{Self}`, cannot be captured",
    label = "give your variable another name"
)]
pub trait IsIdentity {}

#[diagnostic::do_not_recommend]
impl<F: Fn(kind::Never<0>)> IsIdentity for F {}

impl<P: Float> Ambient<Traced<P>> {
    /// `value`, which a `let` says is a `T`.
    pub fn typed<T: Stage<P>>(self, value: T::Staged) -> T::Staged {
        value
    }

    /// The start of a struct literal. `host` is never called: it has rustc check the literal's
    /// fields and find its type.
    pub fn blank_struct<T: Stage<P>>(self, _host: impl FnOnce() -> T) -> T::Staged {
        Value::blank()
    }
}

/// The kernel's form of a type that holds no enum.
pub type InKernel<T> = <T as Stage<f64>>::Staged;

/// Stands for a value in code that is type-checked and never run.
pub fn never_run<T>() -> T {
    unreachable!("this code exists only to be type-checked")
}

/// Hides that a value may be mutable. A change that a method made in place would not be recorded.
pub fn read_only<T: ?Sized>(value: &T) -> &T {
    value
}

/// A type that a literal can have.
#[diagnostic::on_unimplemented(
    message = "expected a `{Self}`, but this is a single number",
    note = "write `Vector::zero()`, `Vector::splat(s)` or `s * I` for a tensor, and `true` or \
            `false` for a condition"
)]
pub trait FromWhole {
    /// The constant.
    fn from_whole(value: i64) -> Self;
}

#[diagnostic::do_not_recommend]
impl<N: Number> FromWhole for N {
    fn from_whole(value: i64) -> N {
        N::whole(value)
    }
}

/// An integer literal of whichever type is due.
pub fn whole_literal<N: FromWhole>(value: i64) -> N {
    N::from_whole(value)
}

/// A type that a literal with a decimal point can have.
#[diagnostic::on_unimplemented(
    message = "expected a `{Self}`, but this is a real number",
    note = "convert an integer with `as`; for a tensor write `Vector::zero()`, `Vector::splat(s)` \
            or `s * I`"
)]
pub trait FromReal {
    /// The constant.
    fn from_real(value: f64) -> Self;
}

#[diagnostic::do_not_recommend]
impl<S: Real> FromReal for S {
    fn from_real(value: f64) -> S {
        S::literal(value)
    }
}

/// A real literal in whichever precision is due.
pub fn real_literal<S: FromReal>(value: f64) -> S {
    S::from_real(value)
}

/// A real literal as a number of any type, without passing through the ambient precision.
pub fn cast_literal<N: Number>(value: f64) -> N {
    N::from_erased(Erased::Real(value))
}

/// What `as` converts.
#[diagnostic::on_unimplemented(
    message = "`as` converts a number, a condition or an enum, but this is a `{Self}`",
    note = "convert a vector or a matrix with `.cast()`"
)]
pub trait Cast<Kind> {
    /// `self as N`.
    fn convert<N: Number>(self) -> N;
}

#[diagnostic::do_not_recommend]
impl<T: Number> Cast<kind::Numbers> for T {
    fn convert<N: Number>(self) -> N {
        self.cast()
    }
}

#[diagnostic::do_not_recommend]
impl<B: Bool> Cast<kind::Bools> for B {
    fn convert<N: Number>(self) -> N {
        self.select(N::whole(1), N::whole(0))
    }
}

#[diagnostic::do_not_recommend]
impl<E, S: Real> Cast<kind::Enums> for Enum<E, S> {
    fn convert<N: Number>(self) -> N {
        self.index().cast()
    }
}

/// `value as N`.
pub fn cast<N: Number, Kind>(value: impl Cast<Kind>) -> N {
    value.convert()
}

/// What may stand between square brackets.
#[diagnostic::on_unimplemented(
    message = "an index must be an integer or an enum, but this is a `{Self}`",
    note = "round a real down with `floor(x) as i32`"
)]
pub trait Key<Kind> {
    /// An integer, or a tuple of them.
    type Output;

    /// Replaces an enum by its position.
    fn plain(self) -> Self::Output;
}

#[diagnostic::do_not_recommend]
impl<K: Int> Key<kind::Integers> for K {
    type Output = K;

    fn plain(self) -> K {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<E, S: Real> Key<kind::Enums> for Enum<E, S> {
    type Output = S::Int;

    fn plain(self) -> S::Int {
        self.index()
    }
}

macro_rules! tuple_keys {
    ($(($($part:ident)+))+) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($part: Int),+> Key<()> for ($($part),+) {
            type Output = Self;

            fn plain(self) -> Self {
                self
            }
        }
    )+};
}
tuple_keys!((A B) (A B C) (A B C D));
or_give_up!([] Key<>::plain());

/// A subscript as containers take it.
pub fn key<K: Key<Kind>, Kind>(key: K) -> K::Output {
    key.plain()
}

/// The pairs that `⋅` takes.
#[diagnostic::on_unimplemented(
    message = "cannot form the dot product of a `{Self}` and a `{R}`",
    note = "`⋅` takes vectors and matrices of one size; scale by a number with `*`"
)]
pub trait Contract<R> {
    /// The result.
    type Output;

    /// Sums over the last index of `self` and the first of `right`.
    fn contract(self, right: R) -> Self::Output;
}

macro_rules! contraction {
    ([$($size:ident),+] |$a:ident: $left:ty, $b:ident: $right:ty| -> $output:ty $body:block) => {
        #[diagnostic::do_not_recommend]
        impl<S: Number, $(const $size: usize),+> Contract<$right> for $left {
            type Output = $output;

            fn contract(self, $b: $right) -> $output {
                let $a = self;
                $body
            }
        }
    };
}
contraction!([D] |a: Vector<S, D>, b: Vector<S, D>| -> S { a.dot(b) });
contraction!([R, C] |a: Matrix<S, R, C>, b: Vector<S, C>| -> Vector<S, R> { ops::mul(a, b) });
contraction!([R, C] |a: Vector<S, R>, b: Matrix<S, R, C>| -> Vector<S, C> { ops::mul(b.t(), a) });
contraction!([R, K, C] |a: Matrix<S, R, K>, b: Matrix<S, K, C>| -> Matrix<S, R, C> {
    ops::mul(a, b)
});

/// `left ⋅ right`.
pub fn contract<L: Contract<R>, R>(left: L, right: R) -> L::Output {
    left.contract(right)
}
