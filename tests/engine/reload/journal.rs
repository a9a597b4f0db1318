//! A host's own data in a reload.

use crate::support::GameFolder;
use lua_safe::engine::{Journal, Reloader};
use lua_safe::{Local, Result, Scope, Table};
use std::sync::{Arc, Mutex};

/// Its pages are lists of words. At the end it notes the old order and the new one.
#[derive(Clone, Default)]
struct Words(Arc<Mutex<Orders>>);

#[derive(Default)]
struct Orders {
    old: Vec<String>,
    new: Vec<lua_safe::Owned<Table>>,
    outcome: String,
}

impl Journal for Words {
    fn covers(&self, _: &mut Scope<'_>, _: Local<'_>) -> Result<bool> {
        Ok(false)
    }

    fn begin(&self, s: &mut Scope<'_>, pages: Local<'_, Table>) -> Result<()> {
        let old = s.read::<Vec<Vec<String>>>(pages)?.concat();
        *self.0.lock().unwrap() = Orders { old, ..Orders::default() };
        Ok(())
    }

    fn is_stale(&self, s: &mut Scope<'_>, page: Local<'_>) -> Result<bool> {
        Ok(s.read::<Vec<String>>(page)?.contains(&"stale".into()))
    }

    fn append(&self, s: &mut Scope<'_>, page: Local<'_>) -> Result<()> {
        self.0.lock().unwrap().new.push(s.read(page)?);
        Ok(())
    }

    fn truncate(&self, _: &mut Scope<'_>, count: usize) -> Result<()> {
        self.0.lock().unwrap().new.truncate(count);
        Ok(())
    }

    fn end(&self, s: &mut Scope<'_>, has_succeeded: bool) -> Result<()> {
        let orders = &mut *self.0.lock().unwrap();
        let new = orders.new.iter().filter(|_| has_succeeded).map(|page| s.read(page));
        let new = new.collect::<Result<Vec<Vec<String>>>>()?.concat();
        orders.outcome = format!("{} -> {}", orders.old.join(" "), new.join(" "));
        Ok(())
    }
}

fn started(files: &[(&str, &str)]) -> (GameFolder, Words) {
    let (mut game, words) = (GameFolder::new(files), Words::default());
    let mut s = game.lua.scope();
    game.reloader.set_journal(&s, words.clone()).unwrap();
    let say = |s: &mut Scope, word: &str| {
        let may_be_recording = Reloader::may_be_recording(s);
        let page = Reloader::page(s, |s| Ok(s.create_table()?.any()))?;
        let Some(page) = page else { return Ok(None) };
        assert!(may_be_recording);
        let list: Local<Table> = s.read(page.object)?;
        s.append(list, word).map(|()| Some(page.is_in_reload))
    };
    s.register("say", say).unwrap();
    s.register("may_be_recording", |s: &mut Scope| Reloader::may_be_recording(s)).unwrap();
    game.resources.run(&mut s, "main.lua").unwrap();
    drop(s);
    (game, words)
}

#[test]
fn a_journal_gets_the_pages_of_both_orders() {
    let main = "again = say 'a'  require 'part'  coroutine.wrap(function() say 'c' end)()";
    let (mut game, words) = started(&[("main.lua", main), ("part.lua", "say 'b'")]);
    let outcome = || words.0.lock().unwrap().outcome.clone();
    game.check("assert(again == false and say 'played' == nil and not may_be_recording())");
    game.edit("part.lua", "'b'", "'B'");
    assert_eq!(outcome(), "a b c -> a B c");
    game.edit("main.lua", "'c'", "'C'");
    assert_eq!(outcome(), "a B c -> a B C");
    game.check("assert(again == true)");
    game.save_broken("part.lua", "say 'x' error()");
    assert_eq!(outcome(), "a B C -> ");
}

#[test]
fn a_stale_page_has_its_file_run_again() {
    let main = "say 'a'  require 'part'  say 'stale'";
    let (mut game, words) = started(&[("main.lua", main), ("part.lua", "say 'b'")]);
    game.edit("part.lua", "'b'", "'B'");
    assert_eq!(words.0.lock().unwrap().outcome, "a b stale -> a B stale");
    assert_eq!(game.reloader.report().ran_again.len(), 1);
}
