//! Misuse that must not compile. Each case in `cases/` has the compiler's message beside it.
//! After a change, `TRYBUILD=overwrite cargo test --test compile_fail` writes those anew.

#[test]
fn misuse_does_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/compile_fail/cases/*.rs");
}
