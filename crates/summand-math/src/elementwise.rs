//! Functions that take a number, or each component of a vector.

use crate::ops::Operand;
use crate::{Bool, Number, Origin, Real, Vector};

/// A number or a vector.
#[diagnostic::on_unimplemented(
    message = "this function takes a number or a vector, but this is a `{Self}`",
    note = "for a function of a matrix, apply it to the values from `sym_eigen` or `svd`"
)]
pub trait Elementwise: Operand {}

#[diagnostic::do_not_recommend]
impl<N: Number> Elementwise for N {}

#[diagnostic::do_not_recommend]
impl<N: Number, const D: usize> Elementwise for Vector<N, D> {}

/// A number or a vector that a `B` can bound: one of its own type, or one number for all its
/// components.
#[diagnostic::on_unimplemented(
    message = "cannot compare a `{Self}` with a `{B}`",
    note = "the first argument is a number or a vector, and a bound has its type or a component's"
)]
pub trait BoundedBy<B>: Elementwise {
    /// The bound for every component.
    fn broadcast(bound: B) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Elementwise> BoundedBy<T> for T {
    fn broadcast(bound: T) -> T {
        bound
    }
}

#[diagnostic::do_not_recommend]
impl<N: Number, const D: usize> BoundedBy<N> for Vector<N, D> {
    fn broadcast(bound: N) -> Self {
        Self::splat(bound)
    }
}

/// The absolute value.
pub fn abs<T: Elementwise>(x: T) -> T {
    x.map_components(Number::magnitude)
}

/// The lesser of the two. A NaN in `x` survives.
pub fn min<T: BoundedBy<B>, B>(x: T, bound: B) -> T {
    x.zip_components(T::broadcast(bound), Number::smaller)
}

/// The greater of the two. A NaN in `x` survives.
pub fn max<T: BoundedBy<B>, B>(x: T, bound: B) -> T {
    x.zip_components(T::broadcast(bound), Number::larger)
}

/// The nearest value in `low..=high`. NaN stays NaN.
pub fn clamp<T: BoundedBy<L> + BoundedBy<H>, L, H>(x: T, low: L, high: H) -> T {
    min(max(x, low), high)
}

/// -1, 0 or 1. Unlike [`Real::signum`], this is zero at zero.
pub fn sign<T: Elementwise>(x: T) -> T {
    let [minus_one, zero, one] = [-1, 0, 1].map(T::Scalar::whole);
    x.map_components(|x| zero.less(x).select(one, x.less(zero).select(minus_one, x)))
}

macro_rules! functions_of_reals {
    ($($(#[$doc:meta])* $name:ident)*) => {$(
        $(#[$doc])*
        pub fn $name<T: Elementwise<Scalar: Real>>(x: T) -> T {
            x.map_components(Real::$name)
        }
    )*};
}
functions_of_reals! {
    /// The square root.
    sqrt
    /// The cube root.
    cbrt
    /// `e` to the power `x`.
    exp
    /// The natural logarithm.
    ln
    /// The logarithm to base 10.
    log10
    /// Rounds down.
    floor
    /// Rounds up.
    ceil
    /// Rounds to the nearest whole number, and a tie away from zero.
    round
    /// The sine.
    sin
    /// The cosine.
    cos
    /// The tangent.
    tan
    /// The inverse sine.
    asin
    /// The inverse cosine.
    acos
    /// The inverse tangent.
    atan
    /// The hyperbolic sine.
    sinh
    /// The hyperbolic cosine.
    cosh
    /// The hyperbolic tangent.
    tanh
}

/// The angle of the point `(x, y)`, in `-π..=π`.
pub fn atan2<T: Elementwise<Scalar: Real>>(y: T, x: T) -> T {
    y.zip_components(x, Real::atan2)
}

/// `x` to a real power.
pub fn pow<T: Elementwise<Scalar: Real>>(x: T, exponent: T::Scalar) -> T {
    x.map_components(|x| x.powf(exponent))
}

/// `x` to a whole power, by repeated squaring.
pub fn powi<T: Elementwise<Scalar: Real>>(x: T, exponent: <T::Scalar as Real>::Int) -> T {
    x.map_components(|x| x.powi(exponent))
}

/// Whether no component is infinite or NaN.
pub fn is_finite<T: Operand<Scalar: Real>>(x: T) -> <T::Scalar as Number>::Bool {
    let mut all = None;
    x.map_components(|x| {
        let finite = x.is_finite();
        all = Some(all.map_or(finite, |so_far| so_far & finite));
        x
    });
    all.unwrap_or_else(|| Bool::from_host(true, Origin::Constant))
}
