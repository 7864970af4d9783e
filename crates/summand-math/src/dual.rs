//! Forward-mode differentiation.

use std::ops::{Add, Div, Mul, Neg, Rem, Sub};

use crate::decompose::{Eigen, Polar, Svd, derivative};
use crate::{Bool, Erased, Leaf, Matrix, Number, Origin, Real, Value};

/// A real with its derivative along one direction. Nest two for second derivatives.
///
/// Comparisons see only the value, so a derivative is that of the branches taken.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Dual<S> {
    /// The number itself.
    pub value: S,
    /// Its rate of change.
    pub derivative: S,
}

/// A real that extends `S` with none, one or two levels of derivatives.
pub trait Over<S: Real>:
    Real<Bool = S::Bool, Int = S::Int, Uint = S::Uint, Host = S::Host>
{
    /// `value`, with all derivatives zero.
    fn constant(value: S) -> Self;
}

impl<S: Real> Over<S> for S {
    fn constant(value: S) -> S {
        value
    }
}

impl<S: Real> Over<S> for Dual<S> {
    fn constant(value: S) -> Self {
        Dual::constant(value)
    }
}

impl<S: Real> Over<S> for Dual<Dual<S>> {
    fn constant(value: S) -> Self {
        Dual::constant(Dual::constant(value))
    }
}

impl<S: Real> Dual<S> {
    /// A number that changes at the rate `derivative`.
    pub fn new(value: S, derivative: S) -> Self {
        Self { value, derivative }
    }

    /// The variable to differentiate by, whose derivative is one.
    pub fn variable(value: S) -> Self {
        Self::new(value, S::whole(1))
    }

    /// A number whose derivative is zero.
    pub fn constant(value: S) -> Self {
        Self::new(value, S::whole(0))
    }

    fn chain(self, value: S, slope: S) -> Self {
        Self::new(value, slope * self.derivative)
    }
}

/// `slope * rate`, except that what does not change adds nothing even where its slope is singular.
pub(crate) fn singular_product<S: Real>(slope: S, rate: S) -> S {
    let zero = S::whole(0);
    (rate.equal(zero) & !slope.is_finite()).select(zero, slope * rate)
}

impl<S: Value> Value for Dual<S> {
    fn blank() -> Self {
        Self { value: S::blank(), derivative: S::blank() }
    }

    fn visit(&mut self, visitor: &mut impl FnMut(Leaf<'_>)) {
        self.value.visit(visitor);
        self.derivative.visit(visitor);
    }
}

impl<S: Real> Add for Dual<S> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.value + other.value, self.derivative + other.derivative)
    }
}

impl<S: Real> Sub for Dual<S> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self::new(self.value - other.value, self.derivative - other.derivative)
    }
}

impl<S: Real> Mul for Dual<S> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let derivative = self.derivative * other.value + self.value * other.derivative;
        Self::new(self.value * other.value, derivative)
    }
}

impl<S: Real> Div for Dual<S> {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        let quotient = self.value / other.value;
        Self::new(quotient, (self.derivative - quotient * other.derivative) / other.value)
    }
}

impl<S: Real> Rem for Dual<S> {
    type Output = Self;

    fn rem(self, other: Self) -> Self {
        let remainder = self.value % other.value;
        let quotient = ((self.value - remainder) / other.value).round_ties_even();
        Self::new(remainder, self.derivative - quotient * other.derivative)
    }
}

impl<S: Real> Neg for Dual<S> {
    type Output = Self;

    fn neg(self) -> Self {
        Self::new(-self.value, -self.derivative)
    }
}

impl<S: Real> Number for Dual<S> {
    type Bool = S::Bool;

    fn whole(value: i64) -> Self {
        Self::constant(S::whole(value))
    }

    fn erase(self) -> Erased {
        self.value.erase()
    }

    fn from_erased(value: Erased) -> Self {
        Self::constant(S::from_erased(value))
    }

    fn less(self, other: Self) -> S::Bool {
        self.value.less(other.value)
    }

    fn less_or_equal(self, other: Self) -> S::Bool {
        self.value.less_or_equal(other.value)
    }

    fn equal(self, other: Self) -> S::Bool {
        self.value.equal(other.value)
    }

    fn smaller(self, other: Self) -> Self {
        let derivative = other.less(self).select(other.derivative, self.derivative);
        Self::new(self.value.smaller(other.value), derivative)
    }

    fn larger(self, other: Self) -> Self {
        let derivative = self.less(other).select(other.derivative, self.derivative);
        Self::new(self.value.larger(other.value), derivative)
    }

    fn magnitude(self) -> Self {
        let negative = self.value.less(S::whole(0));
        Self::new(self.value.magnitude(), negative.select(-self.derivative, self.derivative))
    }

    fn negated(self) -> Self {
        -self
    }
}

impl<S: Real> Real for Dual<S> {
    type Int = S::Int;
    type Uint = S::Uint;
    type Host = S::Host;

    fn from_host(value: f64, origin: Origin) -> Self {
        Self::constant(S::from_host(value, origin))
    }

    fn sqrt(self) -> Self {
        let root = self.value.sqrt();
        Self::new(root, singular_product(S::literal(0.5) / root, self.derivative))
    }

    fn floor(self) -> Self {
        Self::constant(self.value.floor())
    }

    fn ceil(self) -> Self {
        Self::constant(self.value.ceil())
    }

    fn trunc(self) -> Self {
        Self::constant(self.value.trunc())
    }

    fn round_ties_even(self) -> Self {
        Self::constant(self.value.round_ties_even())
    }

    fn exp(self) -> Self {
        let value = self.value.exp();
        self.chain(value, value)
    }

    fn ln(self) -> Self {
        Self::new(self.value.ln(), self.derivative / self.value)
    }

    fn sin(self) -> Self {
        self.chain(self.value.sin(), self.value.cos())
    }

    fn cos(self) -> Self {
        self.chain(self.value.cos(), -self.value.sin())
    }

    fn tanh(self) -> Self {
        let value = self.value.tanh();
        self.chain(value, S::whole(1) - value * value)
    }

    fn powf(self, exponent: Self) -> Self {
        let (x, y) = (self.value, exponent.value);
        let value = x.powf(y);
        let by_base = singular_product(x.powf(y - S::whole(1)), y * self.derivative);
        Self::new(value, by_base + singular_product(x.ln(), value * exponent.derivative))
    }

    fn atan2(self, x: Self) -> Self {
        let turning = x.value * self.derivative - self.value * x.derivative;
        let radius_squared = x.value * x.value + self.value * self.value;
        Self::new(self.value.atan2(x.value), turning / radius_squared)
    }

    fn copysign(self, sign: Self) -> Self {
        let one = S::whole(1);
        let flip = one.copysign(self.value) * one.copysign(sign.value);
        self.chain(self.value.copysign(sign.value), flip)
    }

    fn cbrt(self) -> Self {
        let root = self.value.cbrt();
        Self::new(root, singular_product((S::whole(3) * root * root).recip(), self.derivative))
    }

    fn cosh(self) -> Self {
        self.chain(self.value.cosh(), self.value.sinh())
    }

    fn sinh(self) -> Self {
        self.chain(self.value.sinh(), self.value.cosh())
    }

    fn svd_of<const D: usize>(f: Matrix<Self, D>) -> Svd<Self, D> {
        derivative::svd(f)
    }

    fn polar_of<const D: usize>(f: Matrix<Self, D>) -> Polar<Self, D> {
        derivative::polar(f)
    }

    fn sym_eigen_of<const D: usize>(a: Matrix<Self, D>) -> Eigen<Self, D> {
        derivative::sym_eigen(a)
    }
}
