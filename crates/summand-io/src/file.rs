//! Opening output files.

use std::fs::{self, File};
use std::io;
use std::path::Path;

/// Creates or empties the file at `path`, and creates the folders above it.
pub(crate) fn create(path: &Path) -> io::Result<File> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    File::create(path)
}
