//! The class library copies each new method into the subclasses that it lists.
//! Right: a method added to the base class's file reaches live objects of a subclass, as it does at a fresh start.
use lua_safe::engine::*;
use lua_safe::*;
use std::fs;

const CLASS: &str = "return function(base)
  local class = { methods = {}, children = {} }
  if base then
    base.children[class] = true
    for name, method in pairs(base.methods) do class.methods[name] = method end
  end
  function class.new() return setmetatable({}, { __index = class.methods }) end
  return setmetatable(class, { __newindex = function(_, name, method)
    class.methods[name] = method
    for child in pairs(class.children) do child.methods[name] = method end
  end })
end";

#[test]
fn main() -> Result<()> {
    let folder = std::env::temp_dir().join(format!("reload_base_method_{}", std::process::id()));
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("class.lua"), CLASS)?;
    fs::write(folder.join("animal.lua"), "local A = require 'class'() return A")?;
    fs::write(
        folder.join("main.lua"),
        "local A = require 'animal' cat, dog = A.new(), require 'class'(A).new()",
    )?;
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    let engine = Engine::new(s, ErrorSink::new(|failure| eprintln!("{failure}")))?;
    let reloader = engine.enable_reload(s)?;
    engine.resources().add(Folder::new(&folder)?);
    engine.resources().run(s, "main.lua")?;
    fs::write(
        folder.join("animal.lua"),
        "local A = require 'class'() function A:run() return 1 end return A",
    )?;
    reloader.reload_changed(s)?;
    fs::remove_dir_all(&folder)?;
    s.run("assert(cat:run() == 1)")?;
    s.run("assert(dog:run() == 1)")
}
