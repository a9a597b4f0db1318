use crate::state;
use lua_safe::{Local, Result, Scope, Table, export};

#[export]
fn double(number: i32) -> i32 {
    2 * number
}

#[export(rename = "world.spawn")]
fn spawn<'s>(s: &mut Scope<'s>, name: &'s str) -> Result<Local<'s, Table>> {
    let npc = s.create_table()?;
    s.set(npc, "name", name)?;
    Ok(npc)
}

#[export(rename_all = "camelCase")]
mod audio {
    pub const MAX_VOICES: u32 = 8;

    pub fn is_playing(name: &str) -> bool {
        name == current()
    }

    fn current() -> &'static str {
        "theme"
    }

    #[lua(skip)]
    pub fn device() -> std::io::Sink {
        std::io::sink()
    }

    #[cfg(any())]
    pub fn absent() {}

    #[lua(rename = "fx")]
    pub mod effects {
        pub fn add_echo() -> u8 {
            1
        }
    }
}

#[export]
async fn fetch(size: u8) -> u8 {
    size + 1
}

#[export(flatten)]
mod game {
    #[lua(rename = "Version")]
    pub const VERSION: &str = "1.0";
}

#[test]
fn an_exported_function_is_a_global_and_still_a_rust_function() {
    let mut lua = state();
    let mut s = lua.scope();
    double::register(&mut s).unwrap();
    spawn::register(&mut s).unwrap();
    s.run("assert(double(4) == 8 and world.spawn('Bo').name == 'Bo')").unwrap();
    assert_eq!(double(1), 2);
}

#[test]
fn a_module_is_a_table_of_its_public_items() {
    let mut lua = state();
    let mut s = lua.scope();
    audio::register(&mut s).unwrap();
    s.run("assert(audio.isPlaying('theme') and audio.MAX_VOICES == 8 and audio.fx.addEcho() == 1)")
        .unwrap();
    s.run("assert(not (audio.current or audio.device or audio.absent or audio.register))").unwrap();
    audio::device();
}

#[test]
fn a_flattened_module_gives_globals() {
    let mut lua = state();
    let mut s = lua.scope();
    game::register(&mut s).unwrap();
    s.run("assert(Version == '1.0' and game == nil)").unwrap();
}

#[test]
fn an_async_function_is_exported_with_its_signature() {
    let mut lua = lua_safe::Lua::builder().record_api().build().unwrap();
    let mut s = lua.scope();
    fetch::register(&mut s).unwrap();
    assert!(s.api().unwrap().reference().contains("fetch(size: integer): integer"));
}

#[test]
fn a_mod_gets_exports_of_its_own_and_the_reference_shows_them() -> Result<()> {
    let mut lua = lua_safe::Lua::builder().record_api().build()?;
    let mut s = lua.scope();
    let environment = s.create_environment()?;
    audio::register_in(&mut s, environment)?;
    double::register_in(&mut s, environment)?;
    s.register_in(environment, "roll", |sides: u8| sides)?;
    s.document("roll", "Throws a die.", &["sides"])?;
    let second = s.create_environment()?;
    s.register_in(second, "roll", |sides: u8| sides)?;
    let script = "assert(double(audio.MAX_VOICES) == 16 and audio.fx.addEcho() == 1)";
    s.run(lua_safe::Chunk::new(script).environment(environment))?;
    s.run("assert(not (audio or double))")?;

    let reference = s.api()?.reference();
    for entry in ["audio.isPlaying(name: string)", "audio.MAX_VOICES", "roll(sides: integer)"] {
        assert!(reference.contains(entry), "{entry} is missing from {reference}");
    }
    Ok(())
}
