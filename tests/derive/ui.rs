//! Every compile error, compared with its `.stderr` file. `TRYBUILD=overwrite` rewrites those.

#[test]
fn invalid_input_gets_the_expected_errors() {
    trybuild::TestCases::new().compile_fail("ui-tests/cases/*.rs");
}
