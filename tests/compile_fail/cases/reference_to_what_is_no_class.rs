use lua_safe::{Lua, export};

#[export]
fn total(numbers: &Vec<f64>) -> f64 {
    numbers.iter().sum()
}

fn main() -> lua_safe::Result<()> {
    Lua::new()?.scope().register("size", |name: &String| name.len())
}
