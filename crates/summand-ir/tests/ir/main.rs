//! The IR through its text form.

mod passes;
mod text;
mod verifier;
