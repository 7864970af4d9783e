//! From values to colours.

use std::ops::Range;

/// An sRGB colour with channels from 0 to 255.
type Rgb = [f32; 3];

const BACKGROUND: Rgb = [14.0, 16.0, 24.0];
/// Magenta, which the ramp never comes near.
const NOT_FINITE: Rgb = [255.0, 40.0, 170.0];
/// Lightness rises in even steps, so the order survives greyscale and colour blindness.
const RAMP: [Rgb; 5] = [
    [66.0, 62.0, 170.0],
    [36.0, 120.0, 204.0],
    [36.0, 172.0, 182.0],
    [132.0, 210.0, 132.0],
    [254.0, 238.0, 144.0],
];

/// Colours values from indigo through teal to pale yellow, and those that are not finite magenta.
#[derive(Clone, Debug, PartialEq)]
pub struct ColorScale {
    range: Range<f64>,
}

impl ColorScale {
    /// Spreads the colours over `range`, which may run backwards. Values beyond it are clamped.
    pub fn new(range: Range<f64>) -> Self {
        Self { range }
    }

    pub(crate) fn shade(&self, value: f64) -> Shade {
        if !value.is_finite() {
            return Shade::NotFinite;
        }
        let level = (value - self.range.start) / (self.range.end - self.range.start);
        // The range from the least to the greatest value of a uniform field gives 0 / 0.
        Shade::Level(if level.is_nan() { 0.0 } else { level.clamp(0.0, 1.0) as f32 })
    }
}

/// A place on the colour scale.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Shade {
    /// From 0 at the dark end to 1 at the light end.
    Level(f32),
    NotFinite,
}

impl Shade {
    /// The colour of a pixel of which this shade covers the fraction `coverage`.
    pub(crate) fn over_background(self, coverage: f32) -> [u8; 3] {
        let color = match self {
            Self::Level(level) => ramp(level),
            Self::NotFinite => NOT_FINITE,
        };
        mix(BACKGROUND, color, coverage).map(|channel| (channel + 0.5) as u8)
    }
}

fn ramp(level: f32) -> Rgb {
    let place = level * (RAMP.len() - 1) as f32;
    let below = (place as usize).min(RAMP.len() - 2);
    mix(RAMP[below], RAMP[below + 1], place - below as f32)
}

fn mix(from: Rgb, to: Rgb, fraction: f32) -> Rgb {
    std::array::from_fn(|channel| from[channel] + fraction * (to[channel] - from[channel]))
}
