//! Misuse that must not compile. Each case in `cases/` has the compiler's message beside it.
//! After a change, `TRYBUILD=overwrite cargo test --workspace --test compile_fail` writes those anew.

use lua_safe::{Local, LocalLua, Lua, Ref, Scope, ScopeGuard, Stack, StackGuard};
use static_assertions::assert_not_impl_any;

// The compiler's messages for these would list the private fields of a state.
assert_not_impl_any!(Lua: Sync);
assert_not_impl_any!(LocalLua: Send, Sync);
assert_not_impl_any!(ScopeGuard<'static>: Send, Sync);
assert_not_impl_any!(StackGuard<'static>: Send, Sync);
assert_not_impl_any!(Scope<'static>: Send, Sync);
assert_not_impl_any!(Stack<'static>: Send, Sync);
assert_not_impl_any!(Local<'static>: Send, Sync);
assert_not_impl_any!(Ref<'static, u8>: Send, Sync);

#[test]
fn misuse_does_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/compile_fail/cases/*.rs");
}
