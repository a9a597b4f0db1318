use lua_safe::{FromLua, ToLua};

#[derive(ToLua)]
struct Mistyped {
    #[lua(renmae = "hp")]
    health: u32,
}

#[derive(ToLua)]
#[lua(rename_all = "Camel")]
struct UnknownCase {}

#[derive(ToLua)]
struct Unquoted {
    #[lua(rename = hp)]
    health: u32,
}

#[derive(FromLua)]
struct SameName {
    hp: u32,
    #[lua(rename = "hp")]
    health: u32,
}

#[derive(FromLua)]
#[lua(tag = "kind")]
struct TagOnStruct {}

#[derive(FromLua)]
enum TagTaken {
    Weapon { r#type: u8 },
}

#[derive(ToLua)]
union Bits {
    whole: u32,
}

fn main() {}
