//! Writes each kind of output and reads it back.

mod decode;
mod history;
mod movie;
mod picture;
mod progress;
