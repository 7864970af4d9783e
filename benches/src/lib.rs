//! Benchmark scenes.
