//! A game's nodes and attributes as lines of text, to show and to compare.

use crate::world::World;
use lua_safe::engine::Engine;
use lua_safe::{Local, Result, Scope, Table, Type};

/// Tables may be cyclic.
const DEPTH: u32 = 3;

pub fn describe(s: &mut Scope<'_>, engine: &Engine) -> Result<Vec<String>> {
    let world = s.host::<World>()?;
    let nodes = world.tree.nodes().map(|node| {
        format!("node {} {:?} at {}, turned {}", node.id, node.name, node.position, node.rotation)
    });
    let mut lines: Vec<String> = nodes.collect();
    drop(world);
    for info in engine.objects().list(s)? {
        let s = &mut *s.scope();
        let mut attributes = Vec::new();
        for name in engine.objects().attribute_names(s, &info.object)? {
            let value = engine.objects().attribute(s, &info.object, &name)?;
            attributes.push(format!("{name} = {}", show(s, value, DEPTH)?));
        }
        lines.push(format!("{}: {}", info.class, attributes.join(", ")));
    }
    Ok(lines)
}

fn show(s: &mut Scope<'_>, value: Local<'_>, depth: u32) -> Result<String> {
    if s.type_of(value)? != Type::Table {
        return s.to_string(value);
    }
    if depth == 0 || s.metatable(value)?.is_some() {
        return Ok("{...}".into());
    }
    let table: Local<Table> = s.read(value)?;
    let (mut entries, mut shown) = (s.entries(table), Vec::new());
    loop {
        let s = &mut *s.scope();
        let Some((key, value)) = s.next(&mut entries)? else { break };
        shown.push(format!("{} = {}", show(s, key, 0)?, show(s, value, depth - 1)?));
    }
    shown.sort();
    Ok(format!("{{{}}}", shown.join(", ")))
}
