//! The CPU back end of summand.
