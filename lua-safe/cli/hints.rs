//! Suggests the flag to pass when a script fails because it uses something that the command hides.

use crate::options::Level;
use lua_safe::Builder;
use std::path::Path;

const TRUSTED_GLOBALS: &[&str] = &["dofile", "loadfile"];
const TRUSTED_FIELDS: &[&str] = &[
    "io.input",
    "io.lines",
    "io.open",
    "io.popen",
    "io.read",
    "io.stdin",
    "io.tmpfile",
    "os.execute",
    "os.exit",
    "os.getenv",
    "os.remove",
    "os.rename",
    "os.tmpname",
    "package.path",
];
const UNSAFE_FIELDS: &[&str] = &[
    "debug.debug",
    "debug.getfenv",
    "debug.gethook",
    "debug.getlocal",
    "debug.getmetatable",
    "debug.getregistry",
    "debug.getupvalue",
    "debug.setfenv",
    "debug.sethook",
    "debug.setlocal",
    "debug.setmetatable",
    "debug.setupvalue",
    "os.setlocale",
    "package.cpath",
    "package.loadlib",
];
const ENGINE_GLOBALS: &[&str] = &[
    "CreateScriptObject",
    "GetFile",
    "Hooks",
    "NameClass",
    "Quaternion",
    "ScriptObject",
    "SendEvent",
    "StringHash",
    "SubscribeToEvent",
    "Variant",
    "VariantMap",
    "Vector2",
    "Vector3",
    "VectorBuffer",
    "runProcess",
    "signal",
    "storage",
    "waitFrames",
    "waitSeconds",
    "waitSignal",
    "wakeUpWaitingThreads",
];

/// `line` is the source line that failed, if it is known.
pub fn hint(message: &str, line: Option<&str>, level: Level, has_engine: bool) -> Option<String> {
    let between =
        |before: &str, after: &str| Some(message.split_once(after)?.0.rsplit_once(before)?.1);
    let missing_module = between("module '", "' not found");
    let name = between("'", "' (a nil value)").or(missing_module).unwrap_or_default();
    let global = |names: &[&'static str]| {
        names.iter().copied().find(|global| *global == name && !message.contains("field '"))
    };
    let field = |paths: &[&'static str]| {
        paths.iter().copied().find(|path| {
            path.split_once('.').is_some_and(|(_, field)| field == name)
                && missing_module.is_none()
                && (!message.contains("field '") || line.is_none_or(|line| line.contains(path)))
        })
    };

    if let Some(name) =
        global(TRUSTED_GLOBALS).or(field(TRUSTED_FIELDS)).filter(|_| level == Level::Sandbox)
    {
        return Some(format!("the sandbox hides '{name}'; run with --trusted to allow it"));
    }
    if let Some(name) = global(ENGINE_GLOBALS).filter(|_| !has_engine && missing_module.is_none()) {
        return Some(format!(
            "'{name}' is part of the engine layer; run with --frames N to install it"
        ));
    }
    let what = match field(UNSAFE_FIELDS) {
        _ if level == Level::Everything => return None,
        Some(name) => format!("'{name}'"),
        None if message.contains("bytecode") => "bytecode".to_owned(),
        None => {
            format!("the native module '{}'", missing_module.filter(|name| is_native_module(name))?)
        }
    };
    Some(format!("{what} can corrupt memory; run with --unsafe to allow it"))
}

fn is_native_module(name: &str) -> bool {
    let search_path = || {
        crate::process::allow_everything(Builder::new())
            .build()?
            .scope()
            .eval::<String>("return package.cpath")
    };
    let exists = |template: &str| {
        template.contains('?')
            && Path::new(&template.replace('?', &name.replace('.', "/"))).is_file()
    };
    search_path().is_ok_and(|templates| templates.split(';').any(exists))
}
