//! Async methods.

use crate::classes::assert_fails;
use lua_safe::{Function, Local, Lua, Result, UserData};
use std::sync::{Arc, Mutex};
use tokio::task::yield_now;

#[derive(Clone, UserData)]
struct Door {
    knocks: u32,
}

#[lua_safe::methods]
impl Door {
    fn new() -> Door {
        Door { knocks: 0 }
    }

    async fn knock(&mut self, times: u32) -> u32 {
        yield_now().await;
        self.knocks += times;
        self.knocks
    }

    async fn call(&self, name: &str, other: &Door) -> String {
        yield_now().await;
        format!("{name} {}", self.knocks + other.knocks)
    }

    async fn count(self) -> u32 {
        yield_now().await;
        self.knocks
    }

    async fn order(knocks: u32) -> Result<Door> {
        yield_now().await;
        Ok(Door { knocks })
    }
}

fn house() -> Result<Lua> {
    let mut lua = Lua::new()?;
    lua.scope().register_class::<Door>()?;
    lua.scope().set_global("shared", Arc::new(Mutex::new(Door { knocks: 7 })))?;
    lua.scope().run("door = Door()")?;
    Ok(lua)
}

#[tokio::test]
async fn a_method_can_wait() -> Result<()> {
    let mut lua = house()?;
    let source = "assert(door:knock(2) == 2 and door.knocks == 2 and shared:count() == 7)
         local called = door:call('hi', Door.order(3))
         door.knocks = 0  door:delete()
         return called";
    assert_eq!(lua.eval_async::<String>(source).await?, "hi 5");
    let error = lua.eval_async::<u32>("return shared:knock(1)").await.unwrap_err();
    assert!(error.to_string().contains("an async method cannot borrow it"), "{error}");
    Ok(())
}

#[test]
fn an_object_is_borrowed_for_as_long_as_its_method_waits() -> Result<()> {
    let mut lua = house()?;
    let mut s = lua.scope();
    for (waits, can_read) in [("door:knock(1)", false), ("door:call('', door)", true)] {
        {
            let mut s = s.scope();
            let body: Local<Function> = s.compile(waits)?;
            let thread = s.create_thread(body)?;
            s.resume::<()>(thread, ())?;
            assert_eq!(s.run("return door.knocks").is_ok(), can_read);
            for source in ["door.knocks = 1", "door:delete()"] {
                assert_fails(&mut s, source, "already in use");
            }
        }
        s.collect_garbage()?;
        s.run("door.knocks = 1")?;
    }
    // The state closes with a call still waiting.
    let body: Local<Function> = s.compile("Door():knock(1)")?;
    let thread = s.create_thread(body)?;
    s.resume::<()>(thread, ())?;
    s.collect_garbage()
}
