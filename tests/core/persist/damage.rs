//! Bytes that are truncated, damaged or forged.

use super::{GAMES, Host, bytes_of, started};
use crate::{assert_fails, seeded};
use lua_safe::{Budget, Lua, Result, persist};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::TestRunner;

fn mend(bytes: &mut [u8]) {
    let (checked, checksum) = bytes.split_last_chunk_mut().unwrap();
    *checksum = crc32fast::hash(checked).to_le_bytes();
}

#[test]
fn the_envelope_says_what_is_wrong() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let bytes = s.write_snapshot(b"level 3")?;
    assert_eq!(persist::host_data(&bytes)?, b"level 3");
    for length in [0, 3, 17, 18, bytes.len() - 1] {
        assert_fails(s.read_snapshot(&bytes[..length]), &["truncated"]);
    }
    assert_fails(s.read_snapshot(b"return 1"), &["expected a snapshot", "return 1"]);
    assert_fails(s.read_snapshot(&[&bytes[..], b"x"].concat()), &["damaged"]);
    let changed = |at: usize| {
        let mut bytes = bytes.clone();
        bytes[at] += 1;
        bytes
    };
    assert_fails(s.read_snapshot(&changed(4)), &["newer", "version is 2"]);
    assert_fails(persist::host_data(&changed(22)), &["damaged", "checksum"]);
    Ok(())
}

#[test]
fn a_coroutine_does_not_go_on_in_other_code() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.run(
        "co = coroutine.wrap(function() local a, b = 1, 2 coroutine.yield() return a + b end) co()",
    )?;
    let mut bytes = s.write_snapshot(b"")?;
    let at = bytes.windows(5).rposition(|text| text == b"a + b").unwrap();
    bytes[at + 2] = b'-';
    mend(&mut bytes);
    assert_fails(s.read_snapshot(&bytes), &["code"]);
    assert_eq!(s.eval::<i32>("return co()")?, 3);
    Ok(())
}

#[test]
fn forged_bytes_are_refused_without_a_change_or_run_within_the_limits() -> Result<()> {
    const CAP: usize = 2_000_000;
    let mut writer = started(&GAMES)?;
    (1..=3).for_each(|round| drop(writer.step(round)));
    let bytes = bytes_of(&mut writer.lua)?;
    let mut host = Host::new(Lua::builder().memory_limit(CAP).budget(Budget::Work(50_000)))?;
    let (start, before) = (host.lua.snapshot()?, host.lua.scope().checksum()?);
    let (host, accepted) = (std::cell::RefCell::new(host), std::cell::Cell::new(0));
    let edits =
        prop::collection::vec((any::<Index>(), prop_oneof![Just(1), Just(255), any::<u8>()]), 1..3);
    let outcome = TestRunner::new(seeded(200)).run(&edits, |edits| {
        let (mut bytes, host) = (bytes.clone(), &mut *host.borrow_mut());
        for (at, change) in edits {
            let at = 14 + at.index(bytes.len() - 18);
            bytes[at] = bytes[at].wrapping_add(change);
        }
        mend(&mut bytes);
        let read = host.lua.scope().read_snapshot(&bytes);
        if read.is_err() {
            prop_assert_eq!(host.lua.scope().checksum()?, before);
            return Ok(());
        }
        accepted.update(|count| count + 1);
        (4..=5).for_each(|round| drop(host.step(round)));
        drop(host.lua.scope().collect_garbage());
        drop(bytes_of(&mut host.lua));
        prop_assert!(host.lua.scope().memory_used() <= CAP);
        Ok(host.lua.restore(&start)?)
    });
    outcome.unwrap();
    assert!((10..190).contains(&accepted.get()), "{accepted:?}");
    Ok(())
}
