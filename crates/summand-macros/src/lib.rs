//! The sum notation of summand.
