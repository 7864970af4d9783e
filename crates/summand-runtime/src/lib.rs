//! Particles, grids and kernel launches for summand.
