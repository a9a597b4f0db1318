use lua_safe::{Scope, export};

#[export]
fn generic<T>(_value: T) {}

#[export]
unsafe fn dangerous() {}

#[export]
fn late_scope(_name: &str, _s: &mut Scope) {}

#[export]
struct Npc;

#[export]
mod audio {
    #[lua(rename = "Stop")]
    pub(crate) fn stop() {}
}

fn main() {}
