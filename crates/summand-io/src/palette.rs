//! The fixed GIF palette: the background, then every shade at each level of coverage.
//!
//! A pixel's entry follows from its shade and coverage, so frames need no colour search and colours
//! do not flicker between them.

use std::iter;

use crate::color::Shade;

const COVERAGES: u8 = 5;
const LEVELS: u8 = 50;
/// The levels, then [`Shade::NotFinite`].
const SHADES: u8 = LEVELS + 1;
const TOP_LEVEL: f32 = (LEVELS - 1) as f32;

/// The red, green and blue of each entry in turn.
pub(crate) fn colors() -> Vec<u8> {
    let at_coverage = |step: u8| {
        let coverage = f32::from(step) / f32::from(COVERAGES);
        let levels = (0..LEVELS).map(|level| Shade::Level(f32::from(level) / TOP_LEVEL));
        levels.chain([Shade::NotFinite]).map(move |shade| shade.over_background(coverage))
    };
    let background = Shade::Level(0.0).over_background(0.0);
    iter::once(background).chain((1..=COVERAGES).flat_map(at_coverage)).flatten().collect()
}

/// The entry nearest to `shade` at `coverage`.
pub(crate) fn index(shade: Shade, coverage: f32) -> u8 {
    let step = (coverage * f32::from(COVERAGES) + 0.5) as u8;
    if step == 0 {
        return 0;
    }
    let column = match shade {
        Shade::Level(level) => (level * TOP_LEVEL + 0.5) as u8,
        Shade::NotFinite => LEVELS,
    };
    1 + (step - 1) * SHADES + column
}
