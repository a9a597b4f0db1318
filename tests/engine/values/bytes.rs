//! The format in bytes, and what damaged bytes do.

use super::{assert_says, state};
use lua_safe::engine::VectorBuffer;
use lua_safe::{ErrorKind, Result};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const SAMPLE: &str = "local map, buffer = VariantMap(), VectorBuffer()
    map[2] = { true, -2, 0.5, 'a', { 7 }, { 'b' }, StringHash(3), Vector2(1, 0), Variant() }
    map[1] = VariantMap()
    buffer:WriteVariantMap(map)
    return buffer";

const SAMPLE_BYTES: &[u8] = b"\x02\0\0\0\
    \x01\0\0\0\x0A\0\0\0\0\
    \x02\0\0\0\x09\x09\0\0\0\
    \x01\x01\
    \x02\xFE\xFF\xFF\xFF\
    \x05\0\0\0\0\0\0\xE0\x3F\
    \x06\x01\0\0\0a\
    \x07\x01\0\0\0\x07\
    \x08\x01\0\0\0\x01\0\0\0b\
    \x03\x03\0\0\0\
    \x0B\x07\0\0\0Vector2\x08\0\0\0\0\0\x80\x3F\0\0\0\0\
    \0";

#[test]
fn a_map_is_written_as_the_manual_says() -> Result<()> {
    assert_eq!(state().scope().eval::<VectorBuffer>(SAMPLE)?.as_bytes(), SAMPLE_BYTES);
    Ok(())
}

#[test]
fn every_truncation_is_an_error_that_leaves_the_position() {
    let mut lua = state();
    for length in 0..SAMPLE_BYTES.len() {
        let mut buffer = VectorBuffer::from(SAMPLE_BYTES[..length].to_vec());
        assert_says(buffer.read_variant_map(&mut lua.scope()), "past the end");
        assert_eq!(buffer.position(), 0);
    }
}

#[test]
fn huge_counts_unknown_types_and_deep_nesting_are_refused_in_little_memory() {
    let mut lua = state();
    let s = &mut *lua.scope();
    s.set_memory_limit(s.memory_used() + 100_000);
    let mut read = |bytes: Vec<u8>| VectorBuffer::from(bytes).read_variant(s);
    for tag in 6..=11 {
        assert_says(read(vec![tag, 255, 255, 255, 255, 0]), "a count of 4294967295");
    }
    assert_says(read(vec![99]), "position 0: 99 is no type");
    assert_says(read(vec![1, 2]), "2 is no Bool");
    assert_says(read(b"\x0A\x02\0\0\0\x01\0\0\0\0\x01\0\0\0\0".to_vec()), "out of order");
    assert_says(read(b"\x09\0\0\x01\0".repeat(100_000)), "nested more than 128");
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn damaged_bytes_are_refused_or_are_written_back_the_same(
        changes in prop::collection::vec((0..SAMPLE_BYTES.len(), prop_oneof![0..13_u8, any::<u8>()]), 1..4),
    ) {
        let mut bytes = SAMPLE_BYTES.to_vec();
        changes.into_iter().for_each(|(at, byte)| bytes[at] = byte);
        let (mut lua, mut buffer, mut again) = (state(), VectorBuffer::from(bytes), VectorBuffer::new());
        let s = &mut *lua.scope();
        s.set_memory_limit(s.memory_used() + 20_000);
        match buffer.read_variant_map(s) {
            Ok(map) => {
                again.write_variant_map(s, map).unwrap();
                prop_assert_eq!(again.as_bytes(), &buffer.as_bytes()[..buffer.position()]);
            }
            Err(error) => prop_assert_eq!(error.kind(), ErrorKind::Conversion),
        }
    }

    #[test]
    fn a_string_of_any_bytes_reads_back_and_ends_at_its_only_nul(
        string in prop::collection::vec(prop::sample::select(&[0, 0xC0, 0x80, 0x81, b'a']), 0..8),
    ) {
        let mut buffer = VectorBuffer::new();
        buffer.write_string(&string).unwrap();
        prop_assert_eq!(buffer.as_bytes().iter().position(|byte| *byte == 0), Some(buffer.position() - 1));
        buffer.seek(0).unwrap();
        prop_assert_eq!(buffer.read_string().unwrap(), string);
    }
}
