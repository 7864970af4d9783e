//! Bases and grid layouts for summand.
