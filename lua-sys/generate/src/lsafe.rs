//! Turns `vendor/src/lsafe.h` into the binding's `raw/ffi/generated.rs`.
//!
//! Functions keep their names. Types and constants lose their prefix, so `LSAFE_RAISE` is
//! `ffi::RAISE`. A constant is a `c_int` and a function pointer is never null, unless listed here.

use crate::Result;
use crate::clang::bindgen_for;
use crate::declarations::text;
use bindgen::callbacks::{ItemInfo, ItemKind, ParseCallbacks};
use std::path::Path;
use syn::{FnArg, ForeignItem, GenericArgument, Item, PathArguments, Type, parse_quote};

/// The constants that Rust uses as another type than `c_int`.
const CONSTANT_TYPES: &[(&str, &str)] = &[
    ("INERT", "u8"),
    ("IS_WATCHED", "u8"),
    ("LIST", "u8"),
    ("MAX_SLOTS", "u32"),
    ("PATIENCE_SLOTS", "usize"),
    ("STACK_MARGIN", "usize"),
    ("STARTS_LINE", "u8"),
    ("WATCHED", "u8"),
];

/// The fields that are pointers to functions and may be null.
const NULLABLE: &[&str] = &["Boxes.fill", "Callback.shortcut", "Field.get", "Field.set"];

/// The functions that can raise an error, and are not bodies for `lsafe_protect`.
const CAN_RAISE: &[&str] = &[
    "lsafe_accelerate",
    "lsafe_openlibs",
    "lsafe_pcall_as_owner",
    "lsafe_pcall_with_handler",
    "lsafe_trampoline",
];

const PREAMBLE: &str = "\
//! The declarations of `vendor/src/lsafe.h`, whose parts have the contracts.

// Written by lua-sys/generate. Do not edit.

#![allow(dead_code, reason = \"some of the header is used only by C\")]

use super::*;

";

#[derive(Debug)]
struct WithoutPrefix;

impl ParseCallbacks for WithoutPrefix {
    fn item_name(&self, item: ItemInfo) -> Option<String> {
        match item.kind {
            ItemKind::Type => item.name.strip_prefix("lsafe_").map(str::to_owned),
            _ => None,
        }
    }
}

/// The module as `target` sees it. `own` is the folder of our C, and `patched` that of Lua's.
pub fn module(own: &Path, patched: &Path, target: &str) -> Result<String> {
    let bindings = bindgen_for(&own.join("lsafe.h"), target)?
        .clang_args([own, patched].map(|folder| format!("-I{}", folder.display())))
        .allowlist_file(r".*[/\\]lsafe[/\\]\w+\.h")
        .blocklist_file(r".*[/\\]lsafe[/\\]types\.h")
        .parse_callbacks(Box::new(WithoutPrefix))
        .generate()?;

    let [mut constants, mut types, mut plain, mut raising] = [const { String::new() }; 4];
    for item in syn::parse_file(&bindings.to_string())?.items {
        match item {
            Item::Const(constant) => {
                let name = constant.ident.to_string();
                let name = name.trim_start_matches("LSAFE_");
                let listed = CONSTANT_TYPES.iter().find(|(listed, _)| *listed == name);
                let ty = listed.map_or("c_int", |(_, ty)| ty);
                constants += &format!("pub const {name}: {ty} = {};\n", text(&constant.expr));
            }
            // The type of an unnamed enum, whose sign depends on the target.
            Item::Type(alias) if alias.ident.to_string().starts_with("_bindgen_ty") => {}
            Item::Type(mut alias) => {
                adapt_function_pointer(&mut alias.ty, false);
                types += &format!("{}\n\n", text(&alias));
            }
            Item::Struct(mut record) => {
                record.attrs = vec![parse_quote!(#[repr(C)])];
                for field in &mut record.fields {
                    let name = format!("{}.{}", record.ident, text(&field.ident));
                    adapt_function_pointer(&mut field.ty, NULLABLE.contains(&name.as_str()));
                }
                types += &format!("{}\n\n", text(&record));
            }
            Item::ForeignMod(block) => {
                for item in block.items {
                    let ForeignItem::Fn(mut function) = item else {
                        return Err(format!("expected a function, got `{}`", text(&item)).into());
                    };
                    // Only a `link_name` for the target's decoration, which rustc adds by itself.
                    function.attrs.clear();
                    for input in &mut function.sig.inputs {
                        if let FnArg::Typed(parameter) = input {
                            adapt_function_pointer(&mut parameter.ty, false);
                        }
                    }
                    let can_raise = CAN_RAISE.iter().any(|name| function.sig.ident == name);
                    let list = if can_raise { &mut raising } else { &mut plain };
                    *list += &format!("{}\n", text(&function));
                }
            }
            other => return Err(format!("unexpected item `{}`", text(&other)).into()),
        }
    }
    let code = format!(
        "{PREAMBLE}{constants}\n{types}unsafe extern \"C\" {{\n{plain}}}\n\n\
         unsafe extern \"C-unwind\" {{\n{raising}}}\n"
    );
    // The C calls a state `L`, which is no name for a Rust parameter.
    Ok(code.replace("(L : ", "(l : ").replace(":: core :: option :: ", ""))
}

/// Takes bindgen's `Option` off a pointer to a function, unless that may be null.
fn adapt_function_pointer(ty: &mut Type, is_nullable: bool) {
    if let Type::Path(path) = ty
        && let Some(last) = path.path.segments.last()
        && let PathArguments::AngleBracketed(generics) = &last.arguments
        && let Some(GenericArgument::Type(function)) = generics.args.first()
        && !is_nullable
    {
        *ty = function.clone();
    }
}
