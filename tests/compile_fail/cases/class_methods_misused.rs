use lua_safe::{Scope, methods};

struct Npc;

#[methods]
impl Npc {
    #[lua(get)]
    fn speed(&self, _gear: u8) -> f64 {
        0.0
    }
}

#[methods]
impl Npc {
    #[lua(operator = "add")]
    fn plus(&self) {}
}

#[methods]
impl Npc {
    fn think(&self, _dt: f64, _s: &mut Scope) {}
}

#[methods]
impl Npc {
    fn any<T>(&self, _value: T) {}
}

#[methods]
impl Default for Npc {
    fn default() -> Npc {
        Npc
    }
}

fn main() {}
