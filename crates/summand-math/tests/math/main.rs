//! The crate's tests, as one program so that they share their helpers.

mod cost;
mod decompose;
mod derivatives;
mod elementary;
mod functions;
mod generic;
mod interop;
mod probe;
mod sample;
mod tensors;
