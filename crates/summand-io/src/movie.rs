//! Animated GIFs.

use std::fmt;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use crate::error::{Outcome, Refusal, Result, writing};
use crate::{Picture, file, palette};

/// A looping GIF, written frame by frame.
pub struct Movie {
    path: PathBuf,
    /// Opened at once, so that a bad path is reported before the simulation has run.
    file: File,
    frames_per_second: f64,
    /// Starts with the first frame, which sets the size.
    reel: Option<Reel>,
}

impl Movie {
    /// The frame rates allowed. Viewers slow down a GIF that asks for more.
    pub const FRAME_RATES: RangeInclusive<f64> = 0.01..=50.0;

    /// Starts a movie that plays at `frames_per_second`.
    pub fn create(path: impl AsRef<Path>, frames_per_second: impl Into<f64>) -> Result<Self> {
        let (path, frames_per_second) = (path.as_ref(), frames_per_second.into());
        writing(path, || {
            if !Self::FRAME_RATES.contains(&frames_per_second) {
                return Err(Refusal::FrameRate { asked: frames_per_second }.into());
            }
            let file = file::create(path)?;
            Ok(Self { path: path.to_owned(), file, frames_per_second, reel: None })
        })
    }

    /// Appends a frame, which must be the same size as the first.
    pub fn add(&mut self, picture: &Picture) -> Result<()> {
        writing(&self.path, || {
            let reel = match &mut self.reel {
                Some(reel) => reel,
                None => self.reel.insert(Reel::start(self.file.try_clone()?, picture.size())?),
            };
            reel.add(picture, self.frames_per_second)
        })
    }

    /// Ends the file. Dropping the movie does too, but cannot report a failure.
    pub fn finish(self) -> Result<()> {
        writing(&self.path, || {
            let reel = self.reel.ok_or(Refusal::NoFrames)?;
            Ok(reel.encoder.into_inner()?.flush()?)
        })
    }
}

impl fmt::Debug for Movie {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Movie").field("path", &self.path).finish_non_exhaustive()
    }
}

/// A GIF whose header has been written.
struct Reel {
    encoder: gif::Encoder<BufWriter<File>>,
    size: [u16; 2],
    frame_count: u32,
}

impl Reel {
    fn start(file: File, size: [u16; 2]) -> Outcome<Self> {
        let [width, height] = size;
        let mut encoder =
            gif::Encoder::new(BufWriter::new(file), width, height, &palette::colors())?;
        encoder.set_repeat(gif::Repeat::Infinite)?;
        Ok(Self { encoder, size, frame_count: 0 })
    }

    fn add(&mut self, picture: &Picture, frames_per_second: f64) -> Outcome<()> {
        let (expected, found) = (self.size, picture.size());
        if found != expected {
            return Err(Refusal::FrameSize { expected, found }.into());
        }
        // A GIF counts in hundredths of a second. Rounding times, not delays, keeps the mean rate.
        let start_of = |frame: u32| (100.0 * f64::from(frame) / frames_per_second).round();
        let delay = (start_of(self.frame_count + 1) - start_of(self.frame_count)) as u16;
        let buffer =
            picture.shades().map(|(shade, coverage)| palette::index(shade, coverage)).collect();
        let [width, height] = self.size;
        let frame = gif::Frame { width, height, delay, buffer, ..gif::Frame::default() };
        self.encoder.write_frame(&frame)?;
        self.frame_count += 1;
        Ok(())
    }
}
