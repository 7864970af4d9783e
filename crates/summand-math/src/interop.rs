//! Conversions to and from other crates' vectors and matrices, each behind the feature of its name.

/// Implements `From` in both directions.
#[cfg(any(feature = "mint", feature = "glam"))]
macro_rules! convert {
    ([$($generic:ident)?] $ours:ty, $theirs:ty, $import:expr, $export:expr) => {
        impl$(<$generic: Copy>)? From<$theirs> for $ours {
            fn from(theirs: $theirs) -> Self {
                $import(theirs)
            }
        }

        impl$(<$generic: Copy>)? From<$ours> for $theirs {
            fn from(ours: $ours) -> Self {
                $export(ours)
            }
        }
    };
}

#[cfg(feature = "mint")]
mod with_mint {
    use crate::{Matrix, Vector};

    macro_rules! dimensions {
        ($($size:literal: $vector:ident $rows:ident $columns:ident;)*) => {$(
            convert!([S] Vector<S, $size>, mint::$vector<S>,
                |theirs: mint::$vector<S>| Vector(theirs.into()),
                |ours: Vector<S, $size>| Self::from(ours.0));
            convert!([S] Matrix<S, $size>, mint::$rows<S>,
                |theirs: mint::$rows<S>| Matrix(theirs.into()),
                |ours: Matrix<S, $size>| Self::from(ours.0));
            convert!([S] Matrix<S, $size>, mint::$columns<S>,
                |theirs: mint::$columns<S>| Matrix(theirs.into()).t(),
                |ours: Matrix<S, $size>| Self::from(ours.t().0));
        )*};
    }
    dimensions! {
        2: Vector2 RowMatrix2 ColumnMatrix2;
        3: Vector3 RowMatrix3 ColumnMatrix3;
        4: Vector4 RowMatrix4 ColumnMatrix4;
    }
}

#[cfg(feature = "glam")]
mod with_glam {
    use crate::{Matrix, Vector};

    macro_rules! vectors {
        ($($scalar:ty: $($size:literal $name:ident),+;)*) => {$($(
            convert!([] Vector<$scalar, $size>, glam::$name,
                |theirs: glam::$name| Vector(theirs.to_array()),
                |ours: Vector<$scalar, $size>| Self::from_array(ours.0));
        )+)*};
    }
    vectors! {
        f32: 2 Vec2, 3 Vec3, 3 Vec3A, 4 Vec4;
        f64: 2 DVec2, 3 DVec3, 4 DVec4;
        i32: 2 IVec2, 3 IVec3, 4 IVec4;
        u32: 2 UVec2, 3 UVec3, 4 UVec4;
    }

    macro_rules! matrices {
        ($($scalar:ty: $($size:literal $name:ident),+;)*) => {$($(
            convert!([] Matrix<$scalar, $size>, glam::$name,
                |theirs: glam::$name| Matrix(theirs.to_cols_array_2d()).t(),
                |ours: Matrix<$scalar, $size>| Self::from_cols_array_2d(&ours.t().0));
        )+)*};
    }
    matrices! {
        f32: 2 Mat2, 3 Mat3, 3 Mat3A, 4 Mat4;
        f64: 2 DMat2, 3 DMat3, 4 DMat4;
    }
}

#[cfg(feature = "nalgebra")]
mod with_nalgebra {
    use nalgebra::{ArrayStorage, SMatrix, SVector, Scalar};

    use crate::{Matrix, Vector};

    impl<S: Scalar + Copy, const D: usize> From<SVector<S, D>> for Vector<S, D> {
        fn from(theirs: SVector<S, D>) -> Self {
            Self(theirs.data.0[0])
        }
    }

    impl<S: Scalar + Copy, const D: usize> From<Vector<S, D>> for SVector<S, D> {
        fn from(ours: Vector<S, D>) -> Self {
            Self::from_array_storage(ArrayStorage([ours.0]))
        }
    }

    impl<S: Scalar + Copy, const R: usize, const C: usize> From<SMatrix<S, R, C>> for Matrix<S, R, C> {
        fn from(theirs: SMatrix<S, R, C>) -> Self {
            Matrix(theirs.data.0).t()
        }
    }

    impl<S: Scalar + Copy, const R: usize, const C: usize> From<Matrix<S, R, C>> for SMatrix<S, R, C> {
        fn from(ours: Matrix<S, R, C>) -> Self {
            Self::from_array_storage(ArrayStorage(ours.t().0))
        }
    }
}
