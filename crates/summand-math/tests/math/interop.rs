//! Conversions keep each entry in its row and column.

#![cfg(any(feature = "mint", feature = "glam", feature = "nalgebra"))]

use summand_math::prelude::*;

const A: Mat3<f64> = Matrix([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, 10.0]]);
const V: Vec3<f64> = vec3(1.0, -2.0, 5.0);

#[test]
#[cfg(feature = "mint")]
fn mint() {
    let (rows, columns) = (mint::RowMatrix3::from(A), mint::ColumnMatrix3::from(A));
    assert_eq!((rows.x.y, columns.x.y), (2.0, 4.0));
    assert_eq!((Mat3::from(rows), Mat3::from(columns)), (A, A));
    assert_eq!(mint::Vector3::from(V).z, 5.0);
    assert_eq!(Vec3::from(mint::Vector3::from(V)), V);
}

#[test]
#[cfg(feature = "glam")]
fn glam() {
    let (a, v) = (glam::DMat3::from(A), glam::DVec3::from(V));
    assert_eq!(Vec3::from(a * v), A * V);
    assert_eq!(Mat3::from(a), A);
    assert_eq!(Vec2::from(glam::IVec2::new(1, 2)), vec2(1, 2));
}

#[test]
#[cfg(feature = "nalgebra")]
fn nalgebra() {
    let (a, v) = (nalgebra::Matrix3::from(A), nalgebra::Vector3::from(V));
    assert_eq!(Vec3::from(a * v), A * V);
    assert_eq!(Mat3::from(a), A);
    assert_eq!(Matrix::from(nalgebra::Matrix1x2::new(1, 2)), Matrix([[1, 2]]));
}
