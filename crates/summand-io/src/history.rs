//! Tables of numbers that grow as a simulation runs.

use std::fs::File;
use std::path::{Path, PathBuf};

use crate::error::{Refusal, Result, writing};
use crate::file;

/// A CSV file with named columns. Each row is flushed, so a run can be watched or interrupted.
#[derive(Debug)]
pub struct History {
    path: PathBuf,
    writer: csv::Writer<File>,
    column_count: usize,
}

impl History {
    /// Starts the file with a header of `columns`.
    pub fn create(
        path: impl AsRef<Path>,
        columns: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self> {
        let path = path.as_ref();
        let header: csv::StringRecord = columns.into_iter().collect();
        writing(path, || {
            if header.is_empty() {
                return Err(Refusal::NoColumns.into());
            }
            let mut writer = csv::Writer::from_writer(file::create(path)?);
            writer.write_record(&header)?;
            writer.flush()?;
            Ok(Self { path: path.to_owned(), writer, column_count: header.len() })
        })
    }

    /// Appends one value for each column, in the fewest digits that read back exactly.
    pub fn row(&mut self, values: impl IntoIterator<Item = f64>) -> Result<()> {
        let fields: Vec<String> = values.into_iter().map(shortest_text).collect();
        writing(&self.path, || {
            let (expected, found) = (self.column_count, fields.len());
            if found != expected {
                return Err(Refusal::RowLength { expected, found }.into());
            }
            self.writer.write_record(&fields)?;
            Ok(self.writer.flush()?)
        })
    }
}

fn shortest_text(value: f64) -> String {
    // Unlike `Display`, `Debug` uses an exponent for very large and very small values.
    format!("{value:?}").trim_end_matches(".0").to_owned()
}
