//! What a simulation shows and saves: CSV histories, pictures of particles, movies and progress.
//!
//! Whatever writes a file creates the folders above it and replaces a file that is already there.
//!
//! ```
//! use summand_io::{ColorScale, History, Movie, Picture, progress};
//!
//! # let folder = tempfile::tempdir()?;
//! # let out = folder.path();
//! let mut history = History::create(out.join("history.csv"), ["time", "height"])?;
//! let mut movie = Movie::create(out.join("fall.gif"), 25)?;
//! for step in progress(0..10) {
//!     let time = 0.04 * step as f64;
//!     let (height, speed) = (0.9 - 4.9 * time * time, 9.8 * time);
//!     history.row([time, height])?;
//!
//!     let mut picture = Picture::new(128, [0.0..1.0, 0.0..1.0])?;
//!     picture.dots([[0.5, height]], [speed], 0.05, &ColorScale::new(0.0..4.0));
//!     movie.add(&picture)?;
//! }
//! movie.finish()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod color;
mod error;
mod file;
mod history;
mod movie;
mod palette;
mod picture;
mod progress;

pub use color::ColorScale;
pub use error::{Error, Result};
pub use history::History;
pub use movie::Movie;
pub use picture::Picture;
pub use progress::progress;
