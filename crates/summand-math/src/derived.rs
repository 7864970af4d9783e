//! The longer of [`Real`]'s provided methods.

use crate::{Bool, HostReal, Int, Number, Real};

pub(crate) fn powi<S: Real>(x: S, exponent: S::Int) -> S {
    match exponent.known() {
        Some(0) => S::whole(1),
        Some(known) if known < 0 => unrolled_power(x, -known).recip(),
        Some(known) => unrolled_power(x, known),
        None => looped_power(x, exponent),
    }
}

/// Multiplies in the order of [`looped_power`], so that both give the same bits.
fn unrolled_power<S: Real>(x: S, exponent: i64) -> S {
    let (mut square, mut product) = (x, None);
    for bit in 0..exponent.ilog2() {
        if exponent >> bit & 1 == 1 {
            product = Some(product.map_or(square, |product| product * square));
        }
        square = square * square;
    }
    product.map_or(square, |product| product * square)
}

fn looped_power<S: Real>(x: S, exponent: S::Int) -> S {
    let [zero, one] = [0, 1].map(S::Uint::whole);
    // Unsigned, because the least `i32` has no positive counterpart.
    let bits: S::Uint = exponent.magnitude().cast();
    let (product, ..) = S::Bool::repeat(
        (S::whole(1), x, bits),
        |(_, _, bits)| zero.less(bits),
        |(product, square, bits)| {
            let product = (bits & one).equal(one).select(product * square, product);
            (product, square * square, bits.shift_right(one))
        },
    );
    exponent.less(S::Int::whole(0)).select(product.recip(), product)
}

pub(crate) fn round<S: Real>(x: S) -> S {
    // Adding a full half would carry the number just below a half up to one.
    let almost_half = S::literal(0.5 - 0.25 * S::Host::EPSILON);
    (x + almost_half.copysign(x)).trunc()
}

pub(crate) fn cbrt<S: Real>(x: S) -> S {
    let third = S::literal(1.0 / 3.0);
    let root = x.abs().powf(third).copysign(x);
    // One Newton step removes the error of the rounded exponent. It is NaN at zero and infinity.
    let step = (x / (root * root) - root) * third;
    step.is_finite().select(root + step, root)
}

/// `sqrt(1 - x²)`, without cancellation near ±1.
pub(crate) fn other_leg<S: Real>(x: S) -> S {
    let one = S::whole(1);
    ((one - x) * (one + x)).sqrt()
}
