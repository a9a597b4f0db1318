use crate::{on_a_small_stack, read, refusal, state, write_refusal, written};
use lua_safe::convert::MAX_DEPTH;
use lua_safe::{FromLua, Function, Owned, ToLua};
use std::collections::BTreeMap;
use std::marker::PhantomData;

#[derive(Clone, Debug, PartialEq, ToLua, FromLua)]
struct Loot {
    name: String,
    #[lua(default = 1)]
    count: u32,
}

#[derive(Debug, PartialEq, ToLua, FromLua)]
#[lua(rename_all = "camelCase")]
struct Chest {
    loot: Vec<Loot>,
    key_name: Option<String>,
    #[lua(rename = "end", default)]
    last: bool,
    #[lua(skip)]
    opened: u8,
    r#type: Option<Team>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ToLua, FromLua)]
#[lua(rename_all = "snake_case")]
enum Team {
    Red,
    DeepBlue,
}

#[derive(Debug, PartialEq, ToLua, FromLua)]
enum Shape {
    Circle { radius: f32 },
    Text(String),
    Size(u8, u8),
    Dot,
}

#[derive(Debug, PartialEq, ToLua, FromLua)]
struct Tree {
    children: Vec<Tree>,
}

fn loot(name: &str, count: u32) -> Loot {
    Loot { name: name.to_owned(), count }
}

#[test]
fn a_struct_is_a_table_with_renamed_skipped_and_default_fields() {
    let chest = read::<Chest>("{ loot = { { name = 'rope' } }, keyName = 'iron', type = 'red' }");
    let key_name = Some("iron".to_owned());
    let r#type = Some(Team::Red);
    assert_eq!(
        chest,
        Chest { loot: vec![loot("rope", 1)], key_name, last: false, opened: 0, r#type }
    );
    let condition =
        "v.loot[1].count == 1 and v.keyName == 'iron' and v['end'] == false and v.opened == nil";
    written(Chest { opened: 3, ..chest }, condition);
}

#[test]
fn a_reference_to_what_is_clone_converts_too() {
    let rope = loot("rope", 2);
    written(&rope, "v.name == 'rope' and v.count == 2");
    assert_eq!(rope.count, 2);
}

#[test]
fn missing_fields_come_from_the_default_of_the_struct() {
    #[derive(Debug, PartialEq, FromLua)]
    #[lua(default)]
    struct Video {
        width: u32,
        vsync: bool,
        title: String,
    }
    impl Default for Video {
        fn default() -> Self {
            Video { width: 640, vsync: true, title: "game".to_owned() }
        }
    }
    assert_eq!(read::<Video>("{ vsync = false }"), Video { vsync: false, ..Video::default() });
}

#[test]
fn a_default_sees_the_users_names_and_not_the_generated_ones() {
    fn table() -> u8 {
        7
    }
    #[derive(Debug, PartialEq, FromLua)]
    struct Named {
        #[lua(default = table())]
        s: u8,
        value: u8,
    }
    assert_eq!(read::<Named>("{ value = 1 }"), Named { s: 7, value: 1 });
}

#[test]
fn tuple_structs_are_arrays_and_newtypes_are_what_they_hold() {
    #[derive(Debug, PartialEq, ToLua, FromLua)]
    struct Cell(i32, Option<i32>);
    #[derive(Debug, PartialEq, ToLua, FromLua)]
    struct Gold(u32);
    #[derive(Debug, PartialEq, ToLua, FromLua)]
    struct Marker;
    assert_eq!(read::<Cell>("{ 3 }"), Cell(3, None));
    assert_eq!(read::<Vec<Gold>>("{ 5, 6 }"), [Gold(5), Gold(6)]);
    assert_eq!(read::<Marker>("{}"), Marker);
    written(Cell(3, Some(4)), "v[1] == 3 and v[2] == 4");
    written(Gold(5), "v == 5");
    written(Marker, "next(v) == nil");
    assert_eq!(refusal::<Cell>("v = { 1, 2, 3 }"), "at v: unexpected key [3]; expected 2 items");
    assert!(refusal::<Gold>("v = -1").starts_with("at v: expected an integer from 0"));
}

#[test]
fn an_enum_without_data_is_a_string_also_as_a_key() {
    written(Team::DeepBlue, "v == 'deep_blue'");
    assert_eq!(read::<BTreeMap<Team, u8>>("{ red = 2 }"), BTreeMap::from([(Team::Red, 2)]));
    assert_eq!(refusal::<Team>("v = 1"), "at v: expected one of 'red', 'deep_blue', got number");
}

#[test]
fn an_enum_with_data_is_a_tagged_table() {
    written(Shape::Circle { radius: 2.0 }, "v.type == 'Circle' and v.radius == 2");
    written(Shape::Text("hi".to_owned()), "v.type == 'Text' and v.value == 'hi'");
    written(Shape::Size(3, 4), "v.type == 'Size' and v[1] == 3 and v[2] == 4");
    written(Shape::Dot, "v.type == 'Dot'");
    let shapes = read::<Vec<Shape>>("{ 'Dot', { type = 'Dot' }, { type = 'Size', 3, 4 } }");
    assert_eq!(shapes, [Shape::Dot, Shape::Dot, Shape::Size(3, 4)]);
    assert_eq!(refusal::<Shape>("v = 'Circle'"), "at v: expected a table, got string");
    assert!(
        refusal::<Shape>("v = { radius = 1 }").starts_with("at v.type: expected one of 'Circle'")
    );
}

#[test]
fn the_tag_can_have_another_name() {
    #[derive(Debug, PartialEq, ToLua, FromLua)]
    #[lua(tag = "kind", allow_unknown_fields)]
    enum Item {
        #[lua(rename = "sword", rename_all = "UPPERCASE")]
        Weapon { r#type: u8 },
    }
    assert_eq!(
        read::<Item>("{ kind = 'sword', TYPE = 2, note = 1, 5 }"),
        Item::Weapon { r#type: 2 }
    );
}

#[test]
fn a_mistyped_name_gets_the_nearest_one() {
    let message = refusal::<Chest>("v = { loot = { { name = 'a', cuont = 2 } } }");
    assert_eq!(message, "at v.loot[1]: unknown field 'cuont'; did you mean 'count'?");
    assert!(refusal::<Chest>("v = { key_name = 'a' }").ends_with("did you mean 'keyName'?"));
    assert_eq!(refusal::<Team>("v = 'Red'"), "at v: unknown variant 'Red'; did you mean 'red'?");
    let message = refusal::<Shape>("v = { type = 'Circel' }");
    assert_eq!(message, "at v.type: unknown variant 'Circel'; did you mean 'Circle'?");
}

#[test]
fn a_key_like_no_other_gets_the_list_of_names() {
    let expected = "expected one of 'name', 'count'";
    assert_eq!(
        refusal::<Loot>("v = { weight = 1 }"),
        format!("at v: unknown field 'weight'; {expected}")
    );
    assert_eq!(refusal::<Loot>("v = { 'rope' }"), format!("at v: unexpected key [1]; {expected}"));
    assert!(refusal::<Loot>("v = { ['\\255'] = 1 }").contains(r#"unknown field "\xff""#));
    assert!(refusal::<Loot>("v = { [('x'):rep(1e6)] = 1 }").len() < 200);
}

#[test]
fn an_error_names_the_function_the_argument_and_the_path() {
    let mut lua = state();
    let mut s = lua.scope();
    s.register("spawn", |_: u8, _: Chest| ()).unwrap();
    let error = s
        .run("local a = { name = 'a' } spawn(1, { loot = { a, a, { name = 'b', count = 2.5 } } })");
    let expected = "bad argument #2 to 'spawn' (at loot[3].count: expected an integer from 0 to 4294967295, got 2.5)";
    let message = error.unwrap_err().to_string();
    assert!(message.ends_with(expected), "{message}");
}

#[test]
fn an_error_on_the_way_into_lua_has_the_path() {
    #[derive(ToLua)]
    struct Save<'a> {
        name: &'a str,
        ids: Vec<u64>,
    }
    let message = write_refusal(Save { name: "a", ids: vec![1, u64::MAX] });
    assert!(message.starts_with("at v.ids[2]: a Lua number cannot hold 18446744073709551615"));
}

#[test]
fn only_the_parameters_that_lua_sees_need_to_convert() {
    #[derive(Debug, PartialEq)]
    struct Opaque;
    #[derive(Debug, PartialEq, ToLua, FromLua)]
    struct Page<T, Unit, const N: usize = 2>
    where
        T: Copy,
    {
        items: [T; N],
        #[lua(skip)]
        unit: PhantomData<Unit>,
    }
    let page = read::<Page<u16, Opaque>>("{ items = { 1, 2 } }");
    assert_eq!(page.items, [1, 2]);
    written(page, "v.items[2] == 2");
}

#[test]
fn a_field_can_keep_a_function() {
    #[derive(FromLua)]
    struct Button {
        on_click: Owned<Function>,
    }
    let mut lua = state();
    let mut s = lua.scope();
    let button: Button = s.eval("return { on_click = function() return 4 end }").unwrap();
    assert_eq!(s.call::<u8>(&button.on_click, ()).unwrap(), 4);
}

#[test]
fn cycles_and_shared_parts_are_bounded() {
    let message = refusal::<Tree>("v = { children = {} } v.children[1] = v");
    assert_eq!(message, "at v.children[1]: the table contains itself");
    let doubling = "v = { children = {} } for i = 1, 50 do v = { children = { v, v } } end";
    assert!(refusal::<Tree>(doubling).contains("too large to copy"));
}

#[test]
fn the_stated_depth_crosses_and_one_more_is_refused() {
    #[derive(Debug, ToLua, FromLua)]
    struct Link {
        next: Option<Box<Link>>,
    }
    let chain =
        |len| (1..len).fold(Link { next: None }, |link, _| Link { next: Some(link.into()) });
    on_a_small_stack(move || {
        let mut lua = state();
        let mut s = lua.scope();
        s.register("echo", |link: Link| link).unwrap();
        s.set_global("v", chain(MAX_DEPTH)).unwrap();
        s.run("v = echo(v)").unwrap();
        s.global::<Link>("v").unwrap();
        let error = s.eval::<Link>("return { next = v }").unwrap_err();
        assert!(error.to_string().contains("nested more than 128 deep"));
        assert!(write_refusal(chain(MAX_DEPTH + 1)).ends_with("nested more than 128 deep"));
    });
}

#[test]
fn lists_count_as_levels_in_both_directions() {
    let tree =
        |depth| (1..depth).fold(Tree { children: vec![] }, |tree, _| Tree { children: vec![tree] });
    on_a_small_stack(move || {
        let mut lua = state();
        let mut s = lua.scope();
        s.register("echo", |tree: Tree| tree).unwrap();
        assert_eq!(
            s.call_global::<Tree>("echo", tree(MAX_DEPTH / 2)).unwrap(),
            tree(MAX_DEPTH / 2)
        );
        assert!(write_refusal(tree(MAX_DEPTH / 2 + 1)).ends_with("nested more than 128 deep"));
    });
}

#[test]
fn recursion_through_newtypes_alone_is_refused() {
    #[derive(Debug, ToLua, FromLua)]
    struct Count(Option<Box<Count>>);
    on_a_small_stack(|| {
        assert!(refusal::<Count>("v = 1").contains("nested more than"));
        let deep = (0..1000).fold(Count(None), |count, _| Count(Some(count.into())));
        assert!(write_refusal(deep).contains("nested more than"));
    });
}
