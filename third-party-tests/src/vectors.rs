//! The features `nalgebra` and `glam`, and `as`.

use glam::{Affine2, DQuat, IVec2, Mat2, Mat3A, UVec4, Vec2, Vec3, Vec3A, Vec4};
use layout_runtime::{Datatype, bits_eq, pack, unpack};
use nalgebra::{
    Isometry3, Matrix2x3, Point2, Quaternion, Rotation2, RowVector2, UnitQuaternion, Vector2,
    Vector3,
};

use crate::support::assert_stored_as;

#[test]
fn nalgebra_types_are_column_major_arrays() {
    assert_stored_as(Vector3::new(1.0, 2.0, 3.0), [1.0, 2.0, 3.0]);
    assert_stored_as(RowVector2::new(1_u8, 2), [1_u8, 2]);
    assert_stored_as(Matrix2x3::new(1, 2, 3, 4, 5, 6), [[1, 4], [2, 5], [3, 6]]);
    assert_stored_as(Point2::new(1.0, 2.0), [1.0, 2.0]);
    assert_stored_as(Quaternion::new(4.0, 1.0, 2.0, 3.0), [1.0, 2.0, 3.0, 4.0]);
    assert_stored_as(UnitQuaternion::<f32>::identity(), [0.0_f32, 0.0, 0.0, 1.0]);
    assert_stored_as(Rotation2::<f64>::identity(), [[1.0, 0.0], [0.0, 1.0]]);
    let pose = Isometry3::translation(1.0, 2.0, 3.0);
    assert_eq!(pack(&[pose]), pack(&[0.0, 0.0, 0.0, 1.0, 1.0, 2.0, 3.0]));
}

#[test]
fn the_elements_of_a_matrix_are_checked() {
    assert!(unpack::<Vector2<bool>>(&[1, 2]).is_err());
    assert!(unpack::<Matrix2x3<bool>>(&[0, 0, 0, 0, 0, 2]).is_err());
}

#[test]
fn glam_types_are_column_major_arrays() {
    assert_stored_as(Vec3::new(1.0, 2.0, 3.0), [1.0_f32, 2.0, 3.0]);
    assert_stored_as(Vec3A::new(1.0, 2.0, 3.0), [1.0_f32, 2.0, 3.0]);
    assert_stored_as(DQuat::IDENTITY, [0.0, 0.0, 0.0, 1.0]);
    assert_stored_as(IVec2::new(-1, 2), [-1, 2]);
    assert_stored_as(UVec4::new(1, 2, 3, 4), [1_u32, 2, 3, 4]);
    assert_stored_as(Mat2::from_cols(Vec2::Y, Vec2::ONE), [[0.0_f32, 1.0], [1.0, 1.0]]);
    let columns = [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, 9.0]];
    assert_stored_as(Mat3A::from_cols_array_2d(&columns), columns);
    assert_eq!(pack(&[Affine2::IDENTITY]), pack(&Affine2::IDENTITY.to_cols_array()));
}

#[test]
fn the_fourth_lane_of_vec3a_is_padding() {
    let [stale, clean] = [9.0, 0.0].map(|w| Vec3A::from_vec4(Vec4::new(1.0, 2.0, 3.0, w)));
    assert!(bits_eq(&[stale], &[clean]));
    assert_eq!(unpack::<Vec3A>(&pack(&[stale])).unwrap().as_bytes()[12..], [0; 4]);
}

#[test]
fn a_unit_applies_to_each_component() {
    #[derive(Datatype)]
    struct Body {
        #[layout(unit = "m")]
        position: Point2<f64>,
        #[layout(unit = "m s^-1")]
        velocity: Vec3A,
    }

    let names = Body::LAYOUT.fields().iter().map(|field| field.layout().erased().type_name());
    assert!(names.map(|name| name.to_string()).eq(["[f64 [m]; 2]", "[f32 [m s^-1]; 3]"]));
}

#[test]
fn as_describes_a_pod_type() {
    #[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
    #[repr(C)]
    struct Rgba(u16, u16);

    #[derive(Datatype, Clone, Copy, Debug, PartialEq)]
    #[repr(u8)]
    enum Fill<Color> {
        Solid(#[layout(as = [u8; 4])] Color),
    }

    #[derive(Datatype, Clone, Copy, Debug, PartialEq)]
    struct Pixel(#[layout(as = [u16; 2], default = Rgba(7, 0))] Rgba);

    assert_stored_as(Pixel(Rgba(1, 2)), ([1_u16, 2],));
    assert_eq!(Pixel::LAYOUT.fields()[0].default_image().unwrap(), pack(&[7_u16, 0]));
    assert_eq!(pack(&[Fill::Solid(Rgba(0x0101, 0x0202))]), [0, 1, 1, 2, 2]);
}
