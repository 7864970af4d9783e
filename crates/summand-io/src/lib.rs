//! Pictures and tables for summand.
