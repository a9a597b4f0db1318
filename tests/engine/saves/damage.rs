use super::fixture::{self, SAVE, SAVE_2, UPDATE, UPDATE_2};
use super::{Game, assert_fails, reseal};
use lua_safe::{ErrorKind, Result};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use std::cell::RefCell;

type Read = fn(&mut Game, &[u8]) -> Result<()>;
const ALL: [(&[u8], Read); 4] = [
    (SAVE, Game::restore),
    (UPDATE, Game::read_update),
    (SAVE_2, Game::restore),
    (UPDATE_2, Game::read_update),
];

/// A save with these sections, each shorter than 128 bytes.
fn with_sections(sections: &[(u8, &[u8])]) -> Vec<u8> {
    let mut data = SAVE[..14].to_vec();
    for (number, content) in sections {
        data.extend([*number, content.len() as u8]);
        data.extend(*content);
    }
    data.extend([0; 4]);
    reseal(data)
}

/// A save with the strings `Bag` and `_x`, and one object.
fn with_object(object: &[u8]) -> Vec<u8> {
    with_sections(&[(1, &[0, 2, 0, 1, 0]), (2, b"\x03Bag\x02_x"), (4, object)])
}

/// A save whose one object holds this host value.
fn with_foreign(value: &[u8]) -> Vec<u8> {
    with_sections(&[
        (1, &[0, 1, 1, 1, 0]),
        (2, b"\x03Bag"),
        (3, value),
        (4, &[0, 0, 0, 1, 0, 8, 0]),
    ])
}

#[test]
fn every_truncation_and_every_flipped_bit_is_refused_and_changes_nothing() {
    for (data, read) in ALL {
        let mut game = fixture::game();
        read(&mut game, data).unwrap();
        let (before, _) = (game.save().unwrap(), game.log());
        for length in 0..data.len() {
            assert_fails(read(&mut game, &data[..length]), "truncated");
        }
        for bit in 0..data.len() * 8 {
            let mut flipped = data.to_vec();
            flipped[bit / 8] ^= 1 << (bit % 8);
            assert_eq!(read(&mut game, &flipped).unwrap_err().kind(), ErrorKind::Conversion);
        }
        assert_fails(read(&mut game, &[data, b"\n"].concat()), "damaged");
        assert_eq!((game.log().as_str(), game.save().unwrap()), ("", before));
    }
}

#[test]
fn other_data_is_called_what_it_is() {
    let mut game = Game::new("");
    assert_fails(
        game.restore(b"note('ran')"),
        "expected a save, got data that begins with \"note(",
    );
    assert_fails(game.restore(b"\x1bLuaQ"), "expected a save");
    assert_fails(game.restore(UPDATE), "expected a save, got a network update");
    assert_fails(game.read_update(SAVE), "expected a network update, got a save");
    assert_eq!(game.log(), "");
}

#[test]
fn newer_data_is_refused_unless_the_news_is_optional() {
    let mut game = fixture::game();
    for (data, read) in ALL {
        let mut newer = data.to_vec();
        newer[4] = 3;
        assert_fails(read(&mut game, &reseal(newer)), "newer release: its format version is 3");
    }
    let empty: (u8, &[u8]) = (1, &[0; 5]);
    for newer in [
        with_sections(&[empty, (11, b"new")]),
        with_sections(&[(1, &[4, 0, 0, 0, 0])]),
        with_object(&[128, 2, 0, 0, 0, 0]),
        with_object(&[0, 0, 0, 1, 0, 10]),
    ] {
        assert_fails(game.restore(&newer), "newer release");
    }
    game.restore(&with_sections(&[empty, (200, b"new")])).unwrap();
}

#[test]
fn nonsense_under_a_right_checksum_is_refused_in_little_memory() {
    const HUGE: [u8; 5] = [0xff, 0xff, 0xff, 0xff, 0x0f];
    let mut game = Game::new("function Bag:Start() note('Start') end");
    let limit = game.lua.scope().memory_used() + (64 << 10);
    game.lua.scope().set_memory_limit(limit);
    let counts = |before: usize| [&[0; 5][..before], &HUGE, &[0; 4][before..]].concat();
    let mut cases =
        Vec::from_iter((1..5).map(|at| (with_sections(&[(1, &counts(at))]), "does not fit")));
    cases.extend([
        (with_object(&[&[0, 0, 0][..], &HUGE, &[0]].concat()), "does not fit"),
        (with_object(&[&[8, 0, 0][..], &HUGE, &[0, 0]].concat()), "does not fit"),
        (with_object(&[0xff; 11]), "more than 64 bits"),
        (with_object(&[0, 0, 2, 0, 0]), "it refers to string 2 of 2"),
        (with_object(&[0, 0, 0, 1, 0, 6, 0]), "it refers to table 0 of 0"),
        (with_object(&[0, 0, 0, 1, 0, 7, 1]), "it refers to object 1 of 1"),
        (with_object(&[4, 0, 0, 7, 0, 0, 0]), "a node is neither"),
        (with_object(&[32, 0, 0, 0, 0]), "it leaves objects out"),
        (with_object(&[0, 0, 0, 0, 1, 5, 1, 1]), "a field that is no attribute"),
        (with_object(&[0, 0, 0, 1, 1, 1, 2, 1, 1]), "the same key twice"),
        (with_object(&[0, 0, 0, 0, 1, 4, 0, 0, 0, 0, 0, 0, 0xf8, 0x7f, 1]), "a key is NaN"),
        (with_object(&[0, 0, 0, 0, 0, 0]), "1 bytes too many"),
        (with_sections(&[(1, &[0; 5]), (1, &[0; 5])]), "out of order"),
        (with_foreign(b"\x07Vector2\0\x01x"), "in a Vector2"),
        (with_foreign(b"\0\x02\0"), "an object outside itself"),
        (with_object(&[0, 0, 0, 1, 0, 9, 0]), "it refers to class 0 of 0"),
        (with_sections(&[(1, &[0; 5]), (7, &[0, 0, 0])]), "a class has no name"),
        (with_sections(&[(1, &[0; 5]), (8, &[0, 0])]), "a storage comes twice"),
        (
            with_sections(&[(1, &[0; 5]), (9, &[[0; 23].as_slice(), &[0xf8, 0x7f]].concat())]),
            "a clock",
        ),
        (with_sections(&[]), "ends too soon"),
    ]);
    for (data, expected) in cases {
        assert_fails(game.restore(&data), expected);
    }
    game.run("assert(#all == 0 and #log == 0)");
    game.restore(&with_object(&[0, 0, 0, 0, 0])).unwrap();
    assert_eq!(game.log(), "Start");
}

#[test]
fn random_edits_under_a_right_checksum_are_read_whole_or_not_at_all() {
    for (data, read) in ALL {
        let config = Config {
            cases: 500,
            rng_seed: RngSeed::Fixed(6),
            failure_persistence: None,
            ..Config::default()
        };
        let game = RefCell::new(fixture::game());
        game.borrow_mut().lua.scope().set_memory_limit(4 << 20);
        let edits =
            proptest::collection::vec((any::<Index>(), prop_oneof![0..10_u8, any::<u8>()]), 1..4);
        let outcome = TestRunner::new(config).run(&edits, |edits| {
            let (game, mut edited) = (&mut *game.borrow_mut(), data.to_vec());
            for (at, byte) in edits {
                edited[14 + at.index(data.len() - 18)] = byte;
            }
            let before = game.save().unwrap();
            if let Err(error) = read(game, &reseal(edited)) {
                prop_assert_ne!(error.kind(), ErrorKind::Memory);
                prop_assert_eq!(game.save().unwrap(), before);
            }
            Ok(())
        });
        outcome.unwrap();
    }
}
