//! The options of bindgen that all headers share.

use crate::Result;
use bindgen::{Builder, Formatter, MacroTypeVariation, RustEdition, RustTarget};
use std::path::Path;

/// Reads `header` as `target` sees it, with stand-ins for the headers of its C library.
pub fn bindgen_for(header: &Path, target: &str) -> Result<Builder> {
    Ok(bindgen::builder()
        .header(header.to_string_lossy())
        .clang_args(["-ffreestanding", "-nostdlibinc", &format!("--target={target}")])
        .clang_arg(concat!("-I", env!("CARGO_MANIFEST_DIR"), "/include"))
        .allowlist_recursively(false)
        .rust_target(RustTarget::stable(88, 0).map_err(|error| error.to_string())?)
        .rust_edition(RustEdition::Edition2024)
        .use_core()
        .generate_cstr(true)
        .generate_comments(false)
        .layout_tests(false)
        .default_macro_constant_type(MacroTypeVariation::Signed)
        .formatter(Formatter::None))
}
