//! The intermediate representation of summand.
