//! Runs bindgen on one header, and makes what it gives portable and precise about null.

use crate::Result;
use crate::clang::bindgen_for;
use bindgen::Abi;
use quote::ToTokens;
use std::path::Path;
use syn::{FnArg, ForeignItem, Item, ReturnType, Type, parse_quote};

/// The types that are pointers to functions. They exclude null, except in [`NULLABLE`] items.
const CALLBACKS: [&str; 5] = ["lua_CFunction", "lua_Reader", "lua_Writer", "lua_Alloc", "lua_Hook"];
const NULLABLE: [&str; 5] =
    ["lua_atpanic", "lua_tocfunction", "lua_sethook", "lua_gethook", "luaL_Reg"];

/// One named item of a header.
pub struct Declaration {
    pub name: String,
    pub kind: Kind,
}

pub enum Kind {
    Function(syn::ForeignItemFn),
    Struct(syn::ItemStruct),
    ConstantOrType(Item),
}

/// The items of `header` as `target` sees them, in the header's order.
pub fn read(folder: &Path, header: &str, target: &str) -> Result<Vec<Declaration>> {
    let path = folder.join(format!("{header}.h"));
    let bindings = bindgen_for(&path, target)?
        .allowlist_file(format!(r".*[/\\]{header}\.h"))
        // An error leaves any function but the allocator by `longjmp`, which unwinds on Windows.
        .override_abi(Abi::CUnwind, ".*")
        .generate()?;

    let mut items = Vec::new();
    for item in syn::parse_file(&bindings.to_string())?.items {
        items.push(adapt(item)?);
    }
    let source = std::fs::read_to_string(&path)?.replace("\\\n", "");
    let words = declared_words(&source);
    items.sort_by_key(|item| words.iter().position(|word| *word == item.name));
    Ok(items)
}

fn adapt(item: Item) -> Result<Declaration> {
    let (name, kind) = match item {
        Item::Const(mut constant) => {
            if text(&constant.ty) == "i32" {
                *constant.ty = parse_quote!(c_int);
            }
            (constant.ident.to_string(), Kind::ConstantOrType(Item::Const(constant)))
        }
        Item::Type(mut alias) => {
            let name = alias.ident.to_string();
            if CALLBACKS.contains(&name.as_str()) {
                *alias.ty = non_null_callback(&name, &alias.ty)?;
            }
            (name, Kind::ConstantOrType(Item::Type(alias)))
        }
        Item::Struct(mut record) => {
            let name = record.ident.to_string();
            for field in &mut record.fields {
                adapt_type(&name, &mut field.ty);
            }
            (name, Kind::Struct(record))
        }
        Item::ForeignMod(block) => match block.items.as_slice() {
            [ForeignItem::Fn(function)] => {
                (function.sig.ident.to_string(), Kind::Function(adapt_function(function.clone())))
            }
            _ => return Err(format!("expected one function, got `{}`", text(&block)).into()),
        },
        other => return Err(format!("unexpected item `{}`", text(&other)).into()),
    };
    Ok(Declaration { name, kind })
}

fn adapt_function(mut function: syn::ForeignItemFn) -> syn::ForeignItemFn {
    let name = function.sig.ident.to_string();
    // Only a `link_name` for the target's decoration of symbols, which rustc adds by itself.
    function.attrs.clear();
    for input in &mut function.sig.inputs {
        if let FnArg::Typed(parameter) = input {
            adapt_type(&name, &mut parameter.ty);
        }
    }
    if let ReturnType::Type(_, result) = &mut function.sig.output {
        adapt_type(&name, result);
    }
    function
}

fn adapt_type(owner: &str, ty: &mut Type) {
    let written = text(ty);
    if NULLABLE.contains(&owner) && CALLBACKS.contains(&written.as_str()) {
        *ty = parse_quote!(Option<#ty>);
    } else if written.contains("va_list") {
        *ty = parse_quote!(va_list);
    } else if let Type::Array(array) = ty {
        match owner {
            "lua_Debug" => array.len = parse_quote!(LUA_IDSIZE),
            "luaL_Buffer" => array.len = parse_quote!(LUAL_BUFFERSIZE),
            _ => {}
        }
    }
}

/// The function pointer inside bindgen's `Option`, with the ABI that suits it.
fn non_null_callback(name: &str, ty: &Type) -> Result<Type> {
    let written = text(ty);
    let (_, rest) = written.split_once(" fn ").ok_or(format!("{name} is not a function"))?;
    let signature = rest.trim_end_matches(['>', ',', ' ']);
    let abi = if name == "lua_Alloc" { "C" } else { "C-unwind" };
    Ok(syn::parse_str(&format!("unsafe extern {abi:?} fn {signature}"))?)
}

pub fn text(tokens: &impl ToTokens) -> String {
    tokens.to_token_stream().to_string()
}

/// The words of a header, without its comments and the bodies of its macros.
fn declared_words(source: &str) -> Vec<&str> {
    source
        .split("/*")
        .map(|piece| piece.split_once("*/").map_or(piece, |(_, code)| code))
        .flat_map(str::lines)
        .flat_map(|line| {
            let count = if line.starts_with("#define") { 2 } else { usize::MAX };
            let words = line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            words.filter(|word| !word.is_empty()).take(count)
        })
        .collect()
}
