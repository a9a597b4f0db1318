//! After a restore the collector keeps its pace, whatever spare capacity objects had.

use super::run;
use lua_safe::{FromLua, Lua, Result, ToLua, UserData};
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

#[derive(Clone, ToLua, FromLua)]
#[lua(tag = "kind")]
enum Order {
    Wait,
    Walk { path: Vec<u32> },
}

#[derive(Clone, UserData)]
enum Diary {
    Kept(String),
}

#[derive(Clone, Default, UserData)]
struct Body {
    trail: VecDeque<f64>,
}

#[derive(Clone, Default, UserData)]
struct Unit {
    #[lua(base)]
    body: Body,
    rows: Vec<Vec<u32>>,
    orders: BTreeMap<u32, Order>,
    lists: HashMap<String, Vec<u32>>,
    #[lua(skip)]
    seen: HashSet<String>,
    #[lua(skip)]
    diary: Option<Box<Diary>>,
    #[lua(skip)]
    cache: RefCell<(u32, String)>,
}

#[lua_safe::methods]
impl Unit {
    fn new() -> Unit {
        Unit::default()
    }

    fn note(&mut self, text: &str) {
        let Diary::Kept(diary) =
            &mut **self.diary.get_or_insert_with(|| Box::new(Diary::Kept(String::new())));
        diary.push_str(text);
        let mut key = String::with_capacity(100);
        key.push_str(text);
        self.seen.insert(key);
    }

    fn think(&self, text: &str) {
        self.cache.borrow_mut().1.push_str(text);
    }
}

const GAME: &str = "
    unit, weak, removed = Unit(), setmetatable({}, { __mode = 'v' }), {}
    unit.rows, unit.lists, unit.orders = { {} }, { a = {} }, { [7] = { kind = 'Walk', path = {} } }
    local function change(list)
        for _ = 1, math.random(12) do table.insert(list, 1) end
        for _ = 1, math.random(10) do table.remove(list) end
    end
    function frame(number)
        change(unit.trail)  change(unit.rows[1])  change(unit.lists.a)  change(unit.orders[7].path)
        if number % 8 == 0 then removed[1] = table.remove(unit.rows)  unit.rows[1] = {} end
        if removed[1] then change(removed[1]) end
        unit:note('frame ' .. number)  unit:think('hm')
        for i = 1, 200 do weak[i + number % 5 * 200] = {} end
        local alive = 0
        for _ in pairs(weak) do alive = alive + 1 end
        return alive, collectgarbage('count')
    end";

fn play(rolls_back: bool) -> Result<Vec<(u32, f64)>> {
    let mut lua = Lua::new()?;
    lua.scope().register_class::<Unit>()?;
    run(&mut lua, GAME);
    let frame = |number: u32| {
        if rolls_back {
            let snapshot = lua.snapshot()?;
            lua.scope().run_global("frame", number + 1)?;
            lua.restore(&snapshot)?;
        }
        lua.scope().call_global("frame", number)
    };
    (1..=120).map(frame).collect()
}

#[test]
fn weak_entries_go_in_the_same_frames() -> Result<()> {
    let straight = play(false)?;
    // Each five frames fill all 1,000 places.
    assert!(straight[5..].iter().any(|(alive, _)| *alive < 1000), "nothing was collected");
    assert_eq!(play(true)?, straight);
    Ok(())
}
