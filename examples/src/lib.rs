//! Example simulations.
