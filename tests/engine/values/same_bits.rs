//! Every platform computes the same numbers. `.ci/targets` runs this on the others.

use std::collections::BTreeMap;

#[test]
fn numbers_have_the_same_bits_on_every_platform() {
    let mut lua = super::state();
    let sums: BTreeMap<String, u32> = lua.scope().eval(include_str!("same_bits.lua")).unwrap();
    let sums: Vec<_> = sums.iter().map(|(name, sum)| (name.as_str(), *sum)).collect();
    let on_x86_64_linux = [
        ("math", 1493503921),
        ("operators", 697574120),
        ("rotations", 2030525303),
        ("text", 835772792),
        ("vectors", 551033125),
    ];
    assert_eq!(sums, on_x86_64_linux);
}
