//! What summand guarantees at run time, checked through its public interface against plain loops,
//! closed forms and outside data.
#![allow(non_snake_case, mixed_script_confusables, confusable_idents)]

mod reference;
mod scene;

mod activity;
mod basis;
mod cache;
mod capacity;
mod determinism;
mod escape;
mod explain;
mod faults;
mod functions;
mod geometry;
mod host;
mod ids;
mod input;
mod order;
mod sharing;
mod validation;
