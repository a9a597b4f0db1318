//! Any bytes compile or are a syntax error, and any text means the same however it was saved.
#![no_main]

use lua_safe::{Chunk, ErrorKind, Lua, Scope};

/// The bytecode, which has the line numbers in it, or the message.
fn compiled(s: &mut Scope, bytes: &[u8]) -> Result<Vec<u8>, String> {
    let mut s = s.scope();
    match s.compile(Chunk::new(bytes).name("input.lua")) {
        Ok(function) => Ok(s.call_global("string.dump", function).unwrap()),
        Err(error) => {
            assert_eq!(error.kind(), ErrorKind::Syntax, "{error}");
            Err(error.to_string())
        }
    }
}

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{FEFF}{text}").encode_utf16().flat_map(unit).collect()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut lua = Lua::new().unwrap();
    let mut s = lua.scope();
    let _ = compiled(&mut s, bytes);

    // With a first line of its own, and no NUL near it, the text cannot pass for another encoding.
    let body = String::from_utf8_lossy(bytes).replace('\r', "");
    let plain = format!("-- first\n{body}");
    let expected = compiled(&mut s, plain.as_bytes());
    for form in [
        format!("\u{FEFF}{plain}").into_bytes(),
        format!("#!lua\n{body}").into_bytes(),
        format!("{plain}\x1A").into_bytes(),
        plain.replace('\n', "\r\n").into_bytes(),
        plain.replace('\n', "\r").into_bytes(),
        utf16(&plain, u16::to_le_bytes),
        utf16(&plain, u16::to_be_bytes),
    ] {
        let got = compiled(&mut s, &form);
        let is_bytecode = got.as_ref().is_err_and(|message| message.contains("bytecode"));
        assert!(got == expected || (is_bytecode && expected.is_err()), "{got:?} for {expected:?}");
    }
});
