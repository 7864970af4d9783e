//! Uniform B-splines.

use summand::Basis;
use summand_macros::{fields, func};
use summand_math::{Over, Real, abs};

/// The B-spline basis of degree `N`, which is 1, 2 or 3: `let w = BSpline::<2>;`.
#[fields]
#[derive(Debug, Default, PartialEq, Eq)]
pub struct BSpline<const N: usize>;

impl<S: Real> Basis<S> for BSpline<1> {
    const WIDTH: usize = 2;

    #[func]
    fn weight<R: Over<S>>(&self, r: R) -> R {
        let r = abs(r);
        if r < 1 { 1 - r } else { 0 }
    }
}

impl<S: Real> Basis<S> for BSpline<2> {
    const WIDTH: usize = 3;

    #[func]
    fn weight<R: Over<S>>(&self, r: R) -> R {
        let r = abs(r);
        if r < 0.5 {
            0.75 - r * r
        } else if r < 1.5 {
            0.5 * (1.5 - r) * (1.5 - r)
        } else {
            0
        }
    }
}

impl<S: Real> Basis<S> for BSpline<3> {
    const WIDTH: usize = 4;

    #[func]
    fn weight<R: Over<S>>(&self, r: R) -> R {
        let r = abs(r);
        if r < 1 {
            (0.5 * r - 1) * r * r + 2.0 / 3.0
        } else if r < 2 {
            1.0 / 6.0 * (2 - r) * (2 - r) * (2 - r)
        } else {
            0
        }
    }
}
