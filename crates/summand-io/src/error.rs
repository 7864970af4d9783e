//! Why output could not be made.

use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::{Movie, Picture};

/// The result of making or writing output.
pub type Result<T> = std::result::Result<T, Error>;

/// Why output could not be made. The message is complete: it includes the file and the cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be written, or what was to go in it was refused.
    #[error("cannot write {}: {cause}", path.display())]
    Write {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        cause: Box<dyn std::error::Error + Send + Sync>,
    },
    /// A picture's view has no area or no bound.
    #[error("cannot draw the view {0:?}: each range must be finite and increasing")]
    View([Range<f64>; 2]),
    /// A picture's width and height in pixels are too small or too large.
    #[error(
        "cannot draw a picture of {} × {} pixels: each side must be from 1 to {}",
        .0[0], .0[1], Picture::MAX_SIDE
    )]
    PictureSize([usize; 2]),
}

/// The ways a caller can ask for a file that makes no sense.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("a history needs at least one column")]
    NoColumns,
    #[error("the row has {found} values, but there are {expected} columns")]
    RowLength { expected: usize, found: usize },
    #[error(
        "a GIF plays at {} to {} frames a second, not {asked}",
        Movie::FRAME_RATES.start(), Movie::FRAME_RATES.end()
    )]
    FrameRate { asked: f64 },
    #[error(
        "the frame is {} × {} pixels, but the first was {} × {}",
        found[0], found[1], expected[0], expected[1]
    )]
    FrameSize { expected: [u16; 2], found: [u16; 2] },
    #[error("the movie has no frames")]
    NoFrames,
}

/// The outcome of work on a file, before the file's name is attached.
pub(crate) type Outcome<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Runs `work`, blaming any failure on the file at `path`.
pub(crate) fn writing<T>(path: &Path, work: impl FnOnce() -> Outcome<T>) -> Result<T> {
    work().map_err(|cause| Error::Write { path: path.to_owned(), cause })
}
