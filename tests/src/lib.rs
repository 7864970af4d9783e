//! Tests of summand through its public interface.
