//! A kernel compiler for particle and grid simulation.
