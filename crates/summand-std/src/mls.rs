//! The moving least squares form of the B-splines.

use summand::{Basis, Sample};
use summand_macros::func;
use summand_math::{Over, Real, Vector};

use crate::BSpline;

/// A B-spline whose `grad` is that of MLS-MPM: `let w = Mls(BSpline::<2>);`.
///
/// For degrees 2 and 3, `grad(w[ip])` is `w[ip] * offset(ip) * 12 / ((N + 1) h²)`. For degree 1
/// the least squares gradient is the exact one. Weights and Hessians are the spline's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mls<B>(pub B);

#[func]
impl<S: Real, const N: usize> Basis<S> for Mls<BSpline<N>>
where
    BSpline<N>: Basis<S>,
{
    const WIDTH: usize = BSpline::<N>::WIDTH;

    fn weight<R: Over<S>>(&self, r: R) -> R {
        self.0.weight(r)
    }

    fn gradient<const D: usize>(&self, sample: Sample<S, D>) -> Vector<S, D> {
        if N == 1 {
            sample.derivative
        } else {
            let inverse_inertia = 12 / ((N + 1) as S * sample.spacing * sample.spacing);
            sample.weight * sample.offset * inverse_inertia
        }
    }
}
