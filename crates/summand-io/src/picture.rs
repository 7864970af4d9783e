//! Drawing particles as dots.

use std::fmt;
use std::ops::Range;
use std::path::Path;

use crate::color::{ColorScale, Shade};
use crate::error::{Error, Result, writing};
use crate::file;

/// In pixels. A smaller dot could fall between pixel centres and vanish.
const MIN_RADIUS: f64 = 0.5;

/// A view of a rectangle of the plane, with x to the right and y up, on a dark background.
#[derive(Clone)]
pub struct Picture {
    size: [u16; 2],
    top_left: [f64; 2],
    pixels_per_unit: f64,
    /// Row by row from the top.
    pixels: Vec<Pixel>,
}

impl Picture {
    /// The greatest width or height, in pixels.
    pub const MAX_SIDE: usize = 8192;

    /// An empty picture of the x and y ranges in `view`, `width` pixels wide. Pixels are square.
    pub fn new(width: usize, view: [Range<f64>; 2]) -> Result<Self> {
        let extents = view.each_ref().map(|range| range.end - range.start);
        if !extents.iter().all(|&extent| extent.is_finite() && extent > 0.0) {
            return Err(Error::View(view));
        }
        let pixels_per_unit = width as f64 / extents[0];
        let size = [width, (extents[1] * pixels_per_unit).round() as usize];
        if !size.iter().all(|side| (1..=Self::MAX_SIDE).contains(side)) {
            return Err(Error::PictureSize(size));
        }
        Ok(Self {
            size: size.map(|side| side as u16),
            top_left: [view[0].start, view[1].end],
            pixels_per_unit,
            pixels: vec![Pixel::default(); size[0] * size[1]],
        })
    }

    /// Draws a dot for each pair of position and value, until either runs out.
    ///
    /// `radius` is in the units of the view, but a dot is at least a pixel wide. Overlapping dots
    /// are averaged, so their order does not matter; a value that is not finite shows through all
    /// others. Dots that are out of view or have no finite position are skipped.
    pub fn dots(
        &mut self,
        positions: impl IntoIterator<Item = impl Into<[f64; 2]>>,
        values: impl IntoIterator<Item = f64>,
        radius: f64,
        scale: &ColorScale,
    ) {
        let radius = (radius * self.pixels_per_unit).max(MIN_RADIUS);
        let [left, top] = self.top_left;
        for (position, value) in positions.into_iter().zip(values) {
            let [x, y] = position.into();
            let center = [x - left, top - y].map(|offset| offset * self.pixels_per_unit);
            if center.iter().all(|coordinate| coordinate.is_finite()) {
                self.dot(center, radius, scale.shade(value));
            }
        }
    }

    /// Writes the picture as a PNG file in full colour.
    pub fn save_png(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let colors: Vec<u8> =
            self.shades().flat_map(|(shade, coverage)| shade.over_background(coverage)).collect();
        writing(path, || {
            let [width, height] = self.size.map(u32::from);
            let mut encoder = png::Encoder::new(file::create(path)?, width, height);
            encoder.set_color(png::ColorType::Rgb);
            let mut writer = encoder.write_header()?;
            writer.write_image_data(&colors)?;
            Ok(writer.finish()?)
        })
    }

    pub(crate) fn size(&self) -> [u16; 2] {
        self.size
    }

    /// Each pixel's shade and the fraction of it that is covered, row by row from the top.
    pub(crate) fn shades(&self) -> impl Iterator<Item = (Shade, f32)> {
        self.pixels.iter().map(Pixel::shade_and_coverage)
    }

    /// Draws one dot, given in pixels. Its edge fades over the width of one pixel.
    fn dot(&mut self, [x, y]: [f64; 2], radius: f64, shade: Shade) {
        let [width, height] = self.size.map(usize::from);
        // The casts saturate, which clips at 0.
        let span = |center: f64, side: usize| {
            (center - radius) as usize..((center + radius + 1.0) as usize).min(side)
        };
        for row in span(y, height) {
            for column in span(x, width) {
                let (dx, dy) = (column as f64 + 0.5 - x, row as f64 + 0.5 - y);
                let coverage = radius + 0.5 - (dx * dx + dy * dy).sqrt();
                if coverage > 0.0 {
                    self.pixels[row * width + column].add(shade, coverage.min(1.0) as f32);
                }
            }
        }
    }
}

impl fmt::Debug for Picture {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Picture").field("size", &self.size).finish_non_exhaustive()
    }
}

/// Sums over the dots that touch a pixel. Summed coverage leaves no seams between dots that abut.
#[derive(Clone, Copy, Default)]
struct Pixel {
    coverage: f32,
    weighted_level: f32,
    not_finite: bool,
}

impl Pixel {
    fn add(&mut self, shade: Shade, coverage: f32) {
        self.coverage += coverage;
        match shade {
            Shade::Level(level) => self.weighted_level += coverage * level,
            Shade::NotFinite => self.not_finite = true,
        }
    }

    fn shade_and_coverage(&self) -> (Shade, f32) {
        let level = self.weighted_level / self.coverage.max(f32::MIN_POSITIVE);
        let shade = if self.not_finite { Shade::NotFinite } else { Shade::Level(level) };
        (shade, self.coverage.min(1.0))
    }
}
