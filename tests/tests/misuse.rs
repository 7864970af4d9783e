//! Each misuse of the macros is one compile error. `TRYBUILD=overwrite` renews the messages.

#[test]
fn each_misuse_is_one_error_in_the_users_terms() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
