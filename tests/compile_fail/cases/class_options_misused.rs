use lua_safe::UserData;

#[derive(UserData)]
struct Mistyped {
    #[lua(readonly)]
    hp: i32,
}

#[derive(UserData)]
struct Borrowing<'a>(&'a str);

#[derive(UserData)]
struct TwoBases(#[lua(base)] u8, #[lua(base)] u8);

#[derive(UserData)]
struct SameName {
    hp: i32,
    #[lua(rename = "hp")]
    health: i32,
}

#[derive(UserData)]
#[lua(traits(Index<usize>))]
struct Indexed;

#[derive(UserData)]
#[lua(traits(Hash))]
struct Hashed;

fn main() {}
