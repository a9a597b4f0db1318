//! `ipairs` and `pairs` on objects.

use crate::classes::assert_fails;
use lua_safe::{Chunk, Function, Local, Lua, Reply, Result, Scope, UserData};
use std::collections::BTreeMap;

#[derive(UserData)]
struct List(Vec<i32>);

#[lua_safe::methods]
impl List {
    #[lua(operator = "len")]
    fn len(&self) -> usize {
        self.0.len()
    }

    /// Panics for an index that is out of range.
    #[lua(operator = "index")]
    fn at(&self, index: usize) -> i32 {
        self.0[index - 1]
    }
}

#[derive(UserData)]
struct Scores;

#[lua_safe::methods]
impl Scores {
    #[lua(operator = "pairs")]
    fn entries(&self) -> BTreeMap<&'static str, i32> {
        BTreeMap::from([("ann", 1), ("bob", 2)])
    }
}

#[derive(UserData)]
struct Countdown(u32);

#[lua_safe::methods]
impl Countdown {
    #[lua(operator = "pairs")]
    fn steps(&self, s: &mut Scope) -> Result<Reply> {
        let step: Local<Function> =
            s.create_function(|_: bool, n: u32| ((n > 0).then(|| n - 1), n * n))?;
        s.reply((step, false, self.0))
    }
}

#[test]
fn objects_can_be_walked_in_the_game_and_in_a_mod() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    for env in [s.globals()?, s.create_environment()?] {
        s.set(env, "list", List(vec![1, 2, 3]))?;
        s.set(env, "scores", Scores)?;
        s.set(env, "countdown", Countdown(4))?;
        let source = "local function sum(...) local n = 0 for _, v in ... do n = n + v end return n end
             assert(sum(ipairs(list)) == 6 and sum(pairs(list)) == 6 and table.concat(list) == '123')
             assert(sum(pairs(scores)) == 3 and sum(pairs(countdown)) == 30)";
        s.run(Chunk::new(source).environment(env))?;
    }
    assert_fails(&mut s, "ipairs(scores)", "table expected, got userdata");
    assert_fails(&mut s, "table.insert(list, 1)", "table expected, got userdata");
    s.run("for _ in pairs(setmetatable({}, { __pairs = error })) do end")
}
