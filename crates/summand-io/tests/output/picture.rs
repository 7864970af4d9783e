use std::f64::consts::PI;
use std::iter::repeat;

use summand_io::{ColorScale, Error, Picture};

use crate::decode::{Color, Image, through_png};

/// Draws on 32 × 32 pixels, one to a unit, with values from 0 to 1.
fn draw(positions: &[[f64; 2]], values: impl IntoIterator<Item = f64>, radius: f64) -> Image {
    let mut picture = Picture::new(32, [0.0..32.0, 0.0..32.0]).unwrap();
    picture.dots(positions.iter().copied(), values, radius, &ColorScale::new(0.0..1.0));
    through_png(&picture)
}

fn blank() -> Image {
    draw(&[], [], 1.0)
}

fn color_of(value: f64, scale: &ColorScale) -> Color {
    let mut picture = Picture::new(1, [0.0..1.0, 0.0..1.0]).unwrap();
    picture.dots([[0.5, 0.5]], [value], 1.0, scale);
    through_png(&picture)[0][0]
}

fn luma([red, green, blue]: Color) -> f64 {
    0.2126 * f64::from(red) + 0.7152 * f64::from(green) + 0.0722 * f64::from(blue)
}

#[test]
fn the_view_sets_the_height_and_y_is_up() {
    let mut picture = Picture::new(40, [-2.0..2.0, 1.0..3.0]).unwrap();
    picture.dots([[-1.45, 2.75]], [1.0], 0.05, &ColorScale::new(0.0..1.0));
    let image = through_png(&picture);
    assert_eq!((image[0].len(), image.len()), (40, 20));
    let lit = image.concat().iter().position(|&color| luma(color) > 100.0);
    assert_eq!(lit, Some(2 * 40 + 5));
}

#[test]
fn a_dot_has_a_soft_edge_and_the_area_of_its_circle() {
    let image = draw(&[[15.3, 16.8]], [1.0], 6.0);
    let (dark, light) = (luma(image[0][0]), luma(image[15][15]));
    let coverages: Vec<f64> =
        image.concat().into_iter().map(|color| (luma(color) - dark) / (light - dark)).collect();
    assert!((coverages.iter().sum::<f64>() / (PI * 36.0) - 1.0).abs() < 0.01);
    assert!(coverages.iter().filter(|coverage| (0.1..0.9).contains(*coverage)).count() > 20);
}

#[test]
fn a_dot_stays_visible_whatever_its_radius() {
    for radius in [1e-9, 0.0, -1.0, f64::NAN, 1e300, f64::INFINITY] {
        assert_ne!(draw(&[[16.0, 16.0]], [1.0], radius), blank(), "radius {radius}");
    }
}

#[test]
fn stray_points_are_skipped_and_dots_on_the_edge_are_clipped() {
    for stray in [-3.0, 35.0, 1e300, -1e300, f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        assert_eq!(draw(&[[stray, 16.0], [16.0, stray]], repeat(1.0), 2.0), blank(), "{stray}");
    }
    let (image, background) = (draw(&[[33.0, 16.0]], [1.0], 3.0), blank()[0][0]);
    assert_ne!(image[16][31], background);
    assert!(image.iter().all(|row| row[0] == background));
}

#[test]
fn overlapping_dots_are_averaged_but_never_hide_a_value_that_is_not_finite() {
    let center = |values: &[f64]| draw(&[[16.0, 16.0]; 2], values.iter().copied(), 3.0)[16][16];
    assert_eq!(center(&[0.0, 1.0]), center(&[0.5]));
    assert_eq!(center(&[f64::NAN, 1.0]), center(&[f64::NAN]));
}

#[test]
fn colors_get_lighter_with_the_value_and_stand_out_from_the_background() {
    let scale = ColorScale::new(0.0..32.0);
    let lumas: Vec<f64> = (0..=32).map(|value| luma(color_of(value.into(), &scale))).collect();
    assert!(lumas.is_sorted_by(|darker, lighter| darker + 3.0 < *lighter), "{lumas:?}");
    assert!(lumas[0] > luma(blank()[0][0]) + 40.0);
}

#[test]
fn scales_clamp_and_may_be_reversed_or_empty() {
    let scale = ColorScale::new(1.0..2.0);
    let (low, high) = (color_of(1.0, &scale), color_of(2.0, &scale));
    assert_eq!([color_of(-9.0, &scale), color_of(9.0, &scale)], [low, high]);
    assert_eq!(color_of(1.0, &ColorScale::new(2.0..1.0)), high);
    assert_eq!(color_of(1.0, &ColorScale::new(1.0..1.0)), low);
}

#[test]
fn values_that_are_not_finite_have_a_color_far_from_the_scale() {
    let scale = ColorScale::new(0.0..16.0);
    let alarm = color_of(f64::NAN, &scale);
    assert_eq!(color_of(f64::INFINITY, &scale), alarm);
    for value in 0..=16 {
        let color = color_of(value.into(), &scale);
        assert!(color.iter().zip(alarm).any(|(a, b)| a.abs_diff(b) > 100), "{color:?}");
    }
}

#[test]
fn empty_and_absurd_sizes_are_refused() {
    for (width, top) in [(0, 1.0), (usize::MAX, 1.0), (100, 1e-9), (100, 1e300)] {
        let result = Picture::new(width, [0.0..1.0, 0.0..top]);
        assert!(matches!(result, Err(Error::PictureSize(_))), "{result:?}");
    }
    for top in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        let result = Picture::new(100, [0.0..1.0, 0.0..top]);
        assert!(matches!(result, Err(Error::View(_))), "{result:?}");
    }
    assert_eq!(
        Picture::new(5000, [0.0..1.0, 0.0..2.0]).unwrap_err().to_string(),
        "cannot draw a picture of 5000 × 10000 pixels: each side must be from 1 to 8192"
    );
}
