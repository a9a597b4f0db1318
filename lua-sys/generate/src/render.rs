//! Joins a header's declarations and their docs into one module, and formats code.

use crate::Result;
use crate::declarations::{Declaration, Kind, text};
use crate::docs::Docs;
use std::io::Write;
use std::process::{Command, Stdio};

pub fn module(header: &str, items: &[Declaration], mut docs: Docs) -> Result<String> {
    let mut code = format!(
        "//! The declarations of `{header}.h`.\n\n\
         // Written by lua-sys/generate, with the text of its docs/{header}.txt. Do not edit.\n\n\
         use crate::*;\n\n"
    );
    if header != "lualib" {
        code += "pub(crate) mod macros;\n\n";
    }

    let is_function = |item: &Declaration| matches!(item.kind, Kind::Function(_));
    for run in items.chunk_by(|a, b| is_function(a) == is_function(b)) {
        let rendered = run.iter().map(|item| declaration(item, &mut docs));
        let body = rendered.collect::<Result<Vec<_>>>()?.join("\n");
        code += &if is_function(&run[0]) {
            format!("unsafe extern \"C-unwind\" {{\n{body}\n}}\n\n")
        } else {
            format!("{body}\n\n")
        };
    }
    docs.finish()?;
    Ok(code)
}

fn declaration(item: &Declaration, docs: &mut Docs) -> Result<String> {
    let name = &item.name;
    Ok(match &item.kind {
        Kind::Function(function) => {
            let attribute = format!("#[link_name = symbol!(\"{name}\")]\n");
            docs.take_function(name)? + &attribute + &text(function)
        }
        Kind::ConstantOrType(other) => docs.take(name)? + &text(other),
        Kind::Struct(record) => docs.take(name)? + &structure(name, record, docs)?,
    })
}

fn structure(name: &str, record: &syn::ItemStruct, docs: &mut Docs) -> Result<String> {
    let mut fields = String::new();
    for field in &record.fields {
        fields += &match text(&field.ident).as_str() {
            // bindgen's body for an incomplete type, which alone would be `Send`, `Sync` and `Unpin`.
            "_unused" => "_opaque: [u8; 0],\n_marker: core::marker::PhantomData<\
                          (*mut u8, core::marker::PhantomPinned)>,\n"
                .to_owned(),
            own => format!("{}{},\n", docs.take(&format!("{name}.{own}"))?, text(field)),
        };
    }
    // Lua holds pointers into a state and into a buffer, so a copy of either is useless.
    let is_pinned = matches!(name, "lua_State" | "luaL_Buffer");
    let derives = if is_pinned { "Debug" } else { "Clone, Copy, Debug" };
    Ok(format!("#[repr(C)]\n#[derive({derives})]\npub struct {name} {{\n{fields}}}"))
}

/// Shortens the paths of C's types, and runs rustfmt.
pub fn format(code: &str) -> Result<String> {
    let mut rustfmt = Command::new("rustfmt")
        .args(["--edition", "2024"])
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .map_err(|error| format!("cannot run rustfmt: {error}"))?;
    rustfmt
        .stdin
        .take()
        .ok_or("rustfmt has no input")?
        .write_all(code.replace(":: core :: ffi :: ", "").as_bytes())?;
    let output = rustfmt.wait_with_output()?;
    if !output.status.success() {
        return Err("rustfmt refused the generated code".into());
    }
    Ok(String::from_utf8(output.stdout)?)
}
