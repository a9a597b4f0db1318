//! The sandbox's promise, for buffers and maps.

use super::{CAP, assert_says, state};
use lua_safe::{Budget, ErrorKind, Result};

#[test]
fn buffers_and_maps_count_against_the_memory_cap() -> Result<()> {
    for grow in [
        "local b = VectorBuffer() while true do b:WriteString(text) end",
        "local b = VectorBuffer() while true do b:Write(VectorBuffer(b)) b:WriteInt(1) end",
        "local b = VectorBuffer() while true do b:WriteVariant(text) end",
        "local all = {} while true do all[#all + 1] = VectorBuffer(text) end",
        "local all, v = {}, Variant(VectorBuffer(text)) while true do all[#all + 1] = v:GetBuffer() end",
        "local map = VariantMap() for i = 1, 1e9 do map[i] = i end",
    ] {
        let mut lua = state();
        let mut s = lua.scope();
        s.run("text = ('x'):rep(100000)")?;
        assert_eq!(s.run(grow).unwrap_err().kind(), ErrorKind::Memory, "{grow}");
        s.run("collectgarbage(); assert(VectorBuffer('a'):ReadUByte() == 97)")?;
        assert!(s.memory_used() < CAP / 16, "{grow}");
    }
    Ok(())
}

#[test]
fn a_write_that_does_not_fit_the_cap_changes_nothing() -> Result<()> {
    let mut lua = state();
    let mut s = lua.scope();
    s.run(
        "buffer, text = VectorBuffer(), ('x'):rep(999999)
         local count = 0
         while pcall(buffer.WriteString, buffer, text) do count = count + 1 end
         assert(count > 8 and buffer.size == count * 1e6)
         buffer:Seek(0)
         assert(buffer:ReadString() == text)",
    )?;
    assert!(s.memory_used() <= CAP);
    Ok(())
}

#[test]
fn garbage_buffers_never_reach_the_cap() -> Result<()> {
    let source = "local text = ('x'):rep(1e6) for i = 1, 100 do VectorBuffer():Write(text) end";
    state().scope().run(source)
}

#[test]
fn work_on_large_values_is_charged_to_the_budget() -> Result<()> {
    let mut lua = state();
    let mut s = lua.scope();
    s.run(
        "text, list, map = ('x'):rep(200000), {}, VariantMap()
         for i = 1, 5000 do list[i], map[i] = i, i end
         buffer, written = VectorBuffer(text), VectorBuffer()
         written:WriteVariantMap(map)
         bytes, vector, twin = Variant(buffer), Variant(list), Variant(list)",
    )?;
    s.set_budget(Budget::Work(100_000));
    s.run("for i = 1, 20 do local _ = Variant(i):Get() end")?;
    for work in [
        "StringHash(text)",
        "map[text]",
        "Variant(list)",
        "Variant(buffer)",
        "VariantMap(map)",
        "VectorBuffer(buffer)",
        "bytes:GetBuffer()",
        "bytes:GetRawBuffer()",
        "vector:Get()",
        "vector == twin",
        "Variant(text) .. ''",
        "VectorBuffer():WriteString(text)",
        "VectorBuffer():WriteVariantMap(map)",
        "written:Seek(0), written:ReadVariantMap()",
        "buffer:Seek(0), buffer:ReadLine()",
        "buffer:Seek(0), pcall(buffer.ReadString, buffer)",
    ] {
        let outcome = s.run(format!("for i = 1, 20 do local _ = {work} end"));
        assert_eq!(outcome.map_err(|error| error.kind()), Err(ErrorKind::TimeLimit), "{work}");
    }
    Ok(())
}

#[test]
fn cyclic_maps_are_collected() -> Result<()> {
    let mut lua = state();
    let mut s = lua.scope();
    s.run(
        "local seen = setmetatable({}, { __mode = 'k' })
         for i = 1, 100 do
           local a, b = VariantMap(), VariantMap()
           a.b, b.list, a.ballast = b, { a, 1 }, ('x'):rep(1e6) .. i
           seen[a] = true
         end
         collectgarbage()
         assert(next(seen) == nil)",
    )
}

#[test]
fn deep_maps_and_vectors_are_freed_on_a_small_stack() {
    let run = || {
        let mut lua = state();
        let mut s = lua.scope();
        s.set_memory_limit(None);
        let build = "map, vector = VariantMap(), Variant()
            for i = 1, 30000 do
              local above = VariantMap()
              above.below, map, vector = map, above, Variant { vector }
            end";
        s.run(build)?;
        assert_says(s.run("vector:Get()"), "nested");
        assert_says(s.run("VectorBuffer():WriteVariant(vector)"), "nested");
        assert_says(s.run("VectorBuffer():WriteVariantMap(map)"), "nested");
        s.run("map, vector = nil; collectgarbage()")?;
        assert!(s.memory_used() < CAP / 16);
        // These go with the state.
        s.run(build)
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(run).unwrap().join().unwrap().unwrap();
}

#[test]
fn a_hugely_shared_value_is_refused_within_a_small_budget() -> Result<()> {
    let mut lua = state();
    let mut s = lua.scope();
    s.set_memory_limit(64 << 20);
    s.run(
        "vector, texts = { true }, {}
         for i = 1, 100 do vector = { vector, vector } end
         local text = ('x'):rep(1e6)
         for i = 1, 10000 do texts[i] = text end",
    )?;
    s.set_budget(Budget::Work(2_000_000));
    assert_says(s.run("VectorBuffer():WriteVariant(vector)"), "shared parts");
    assert_says(s.run("VectorBuffer():WriteVariant(texts)"), "shared parts");
    Ok(())
}

#[test]
fn what_is_too_deep_to_read_is_not_written_by_way_of_a_shared_part() -> Result<()> {
    let mut lua = state();
    let mut s = lua.scope();
    s.run(
        "function wrap(value, levels)
           for i = 1, levels do value = Variant { value, true } end
           return value
         end
         part = wrap(true, 100)
         local buffer, deepest = VectorBuffer(), Variant { part, wrap(part, 27) }
         buffer:WriteVariant(deepest)
         buffer:Seek(0)
         assert(buffer:ReadVariant() == deepest)",
    )?;
    assert_says(s.run("VectorBuffer():WriteVariant { part, wrap(part, 28) }"), "nested");
    Ok(())
}
