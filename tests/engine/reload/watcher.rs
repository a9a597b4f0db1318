//! The ways in which a name comes to mean other bytes.

use crate::support::GameFolder;
use lua_safe::engine::{Embedded, Folder, Watcher};
use std::fs;
use std::time::Duration;

const AI: &str = "return function() return 'wander' end";

/// Polls as a game would. The bound only keeps a failure from hanging.
fn frames_until_reload(game: &mut GameFolder, watcher: &mut Watcher) -> Vec<String> {
    let mut frames = std::iter::repeat_with(|| {
        std::thread::sleep(Duration::from_millis(5));
        watcher.poll(&mut game.lua.scope()).unwrap()
    })
    .take(6000);
    frames.find(|reloaded| !reloaded.is_empty()).expect("the save was not noticed")
}

#[test]
fn the_watcher_notices_saves_in_place_by_rename_and_in_a_folder_made_anew() {
    let mut game =
        GameFolder::started(&[("main.lua", "tick = require 'npc.ai'"), ("npc/ai.lua", AI)]);
    let mut watcher = Watcher::new(&game.reloader).unwrap();
    let file = game.path("npc/ai.lua");
    for plan in ["before_the_first_poll", "in_place", "rename", "new_folder", "in_place_again"] {
        let text = AI.replace("wander", plan);
        if plan == "new_folder" {
            std::fs::remove_dir_all(game.path("npc")).unwrap();
        }
        if plan == "rename" {
            game.write("npc/ai.tmp", text);
            std::fs::rename(game.path("npc/ai.tmp"), &file).unwrap();
        } else {
            game.write("npc/ai.lua", text);
        }
        assert_eq!(frames_until_reload(&mut game, &mut watcher), [game.shown_path("npc/ai.lua")]);
        game.check(&format!("assert(tick() == '{plan}')"));
    }
}

#[test]
fn the_watcher_notices_a_data_file_that_a_top_level_reads_come_and_change() {
    let main = "local ok, file = pcall(GetFile, 'word.txt') word = ok and file:ReadLine()";
    let mut game = GameFolder::started(&[("main.lua", main)]);
    let mut watcher = Watcher::new(&game.reloader).unwrap();
    for word in ["first", "second"] {
        game.write("word.txt", word);
        assert_eq!(frames_until_reload(&mut game, &mut watcher), [game.shown_path("word.txt")]);
        game.check(&format!("assert(word == '{word}')"));
    }
}

type Change<'a> = &'a dyn Fn(&GameFolder, String);

/// Makes each change in turn, after which `require 'ai'` has to give its plan.
fn check_changes(mut game: GameFolder, changes: &[(&str, Change<'_>)]) {
    game.check("require 'ai'");
    let mut watcher = Watcher::new(&game.reloader).unwrap();
    for (plan, change) in changes {
        change(&game, AI.replace("wander", plan));
        assert_eq!(frames_until_reload(&mut game, &mut watcher).len(), 1, "{plan}");
        game.check(&format!("assert(require 'ai'() == '{plan}')"));
    }
}

#[test]
fn the_watcher_notices_a_file_in_an_earlier_source_come_and_go() {
    let game = GameFolder::new(&[("late/ai/init.lua", AI)]);
    game.resources.add(Folder::new(game.path("late")).unwrap());
    game.resources.add(Embedded::new().file("other.lua", "").unwrap());
    check_changes(
        game,
        &[
            ("first", &|game, text| game.write("late/ai/init.lua", text)),
            ("earlier", &|game, text| game.write("ai/init.lua", text)),
            ("first", &|game, _| fs::remove_dir_all(game.path("ai")).unwrap()),
            ("other_name", &|game, text| game.write("late/ai.lua", text)),
        ],
    );
}

#[cfg(unix)]
#[test]
fn the_watcher_follows_links_and_replaced_folders() {
    let game = GameFolder::new(&[("v1/real/ai.lua", AI)]);
    let link = |game: &GameFolder, target: &str, name: &str| {
        std::os::unix::fs::symlink(target, game.path("new_link")).unwrap();
        fs::rename(game.path("new_link"), game.path(name)).unwrap();
    };
    link(&game, "real/ai.lua", "v1/ai.lua");
    link(&game, "v1", "current");
    game.resources.add(Folder::new(game.path("current")).unwrap());
    check_changes(
        game,
        &[
            ("target", &|game, text| game.write("v1/real/ai.lua", text)),
            ("relinked", &|game, text| {
                game.write("v1/other.lua", text);
                link(game, "other.lua", "v1/ai.lua");
            }),
            ("hard_link", &|game, text| {
                fs::hard_link(game.path("v1/other.lua"), game.path("elsewhere")).unwrap();
                game.write("elsewhere", text);
            }),
            ("root_relinked", &|game, text| {
                game.write("v2/ai.lua", text);
                link(game, "v2", "current");
            }),
            ("root_swapped", &|game, text| {
                game.write("v3/ai.lua", text);
                fs::rename(game.path("v2"), game.path("old")).unwrap();
                fs::rename(game.path("v3"), game.path("v2")).unwrap();
            }),
        ],
    );
}

#[test]
fn the_watcher_retries_a_failed_file_when_the_module_that_it_lacked_appears() {
    let mut game = GameFolder::started(&[("main.lua", "n = 1")]);
    game.save_broken("main.lua", "n = require 'two'");
    let mut watcher = Watcher::new(&game.reloader).unwrap();
    game.write("two.lua", "return 2");
    assert_eq!(frames_until_reload(&mut game, &mut watcher), [game.shown_path("main.lua")]);
    game.check("assert(n == 2)");
}
