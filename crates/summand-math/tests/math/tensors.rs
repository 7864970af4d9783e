//! Tensor algebra against its identities.

use fastrand::Rng;
use summand_math::prelude::*;

use crate::sample::{assert_near, matrix, vector};

fn check_identities<const D: usize>() {
    let rng = &mut Rng::with_seed(4);
    for _ in 0..200 {
        let [a, b, c] = [(); 3].map(|()| matrix::<D>(rng));
        let [u, v] = [(); 2].map(|()| vector::<D>(rng));
        let regular = a + Identity(4.0);
        assert_near(regular * inv(regular), Matrix::identity(), 1e-14);
        assert_near(vec1(det(a * b)), vec1(det(a) * det(b)), 1e-14);
        assert_near(sym(a) + skew(a), a, 1e-15);
        assert_eq!((sym(a), skew(a)), (sym(a).t(), -skew(a).t()));
        assert_near(dev(a) + Identity(tr(a) / D as f64), a, 1e-15);
        assert_near(vec1(ddot(a, b)), vec1(tr(a.t() * b)), 1e-14);
        assert_near(outer(u, v) * u, dot(v, u) * u, 1e-14);
        assert_near(ddot(outer(a, b), c), ddot(b, c) * a, 1e-14);
        assert_near(ddot(c, outer(a, b)), ddot(c, a) * b, 1e-14);
        assert_near(ddot(outer(a, b), outer(c, a)), ddot(b, c) * outer(a, a), 1e-14);
        assert_eq!(ddot(Tensor4::identity(), a), a);
        assert_near(Tensor3::from_fn(|i, j, k| a[(i, j)] * u[k]) * v, dot(u, v) * a, 1e-14);
        assert_eq!(hadamard(u, v), diag(u) * v);
        assert_near(normalize(u) * norm(u), u, 1e-15);
    }
}

#[test]
fn identities_hold_in_every_dimension() {
    check_identities::<1>();
    check_identities::<2>();
    check_identities::<3>();
}

#[test]
fn cross_products_are_right_handed() {
    assert_eq!(cross(Vec3::<f64>::unit(0), Vec3::unit(1)), Vec3::unit(2));
    let (a, b, c) = (vec3(1, 2, 3), vec3(-4, 5, 6), vec3(7, 8, -9));
    assert_eq!(dot(cross(a, b), c), det(mat3(a, b, c)));
    assert_eq!(perp(vec2(1, 0)), vec2(0, 1));
    assert_eq!(cross2(vec2(1, 2), vec2(3, 4)), -2);
}

#[test]
fn matrices_are_stored_by_rows() {
    let a = Matrix::from([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]);
    assert_eq!((a[(0, 2)], a[1][0]), (3.0, 4.0));
    assert_eq!((a.row(1), a.column(2)), (vec3(4.0, 5.0, 6.0), vec2(3.0, 6.0)));
    assert_eq!(Matrix::from_columns(a.rows()), transpose(a));
    assert_eq!(a * a.t(), mat2([14.0, 32.0], [32.0, 77.0]));
    assert_eq!([a.sum(), a.product(), a.min_element(), a.max_element()], [21.0, 720.0, 1.0, 6.0]);
}

#[test]
fn host_code_uses_fields_and_operators() {
    let mut v = Vec3::<f32>::default();
    v[1] = 2.0;
    v.z = v.y + 1.0;
    v += 2.0 * v;
    v -= vec3(1.0, 0.0, 0.0);
    v *= 4.0;
    v /= 2.0;
    assert_eq!((v.x, v.y, v.z), (-2.0, 12.0, 18.0));
    assert_eq!([v, -v, v].iter().sum::<Vec3<f32>>().cast(), vec3(-2, 12, 18));
    assert_eq!(std::iter::empty::<Mat2<f64>>().sum::<Mat2<f64>>(), Matrix::zero());
}
