//! The examples `objects` and `hecs_world`.

use crate::{example, run};

#[test]
fn the_example_tells_its_story() {
    let ran = run(&mut example("objects"));
    assert_eq!((ran.status, ran.err.as_str()), (0, ""));
    let expected = [
        "(0, 2)\t5\ttrue",
        "Bob has 5 hp",
        "the view is at (5, 0), the copy at (0, 0)",
        "Rex lost 3 hp and has 7",
        "true\tfalse",
        "this Npc has been despawned",
        "this Npc is already in use",
        "did you mean ':damage'",
        "did you mean 'length'?",
        "this Vec2 is read-only",
        "the host sees Ann at (5, 0)",
        "the host sees the boss in phase 2",
        "never deleted: Di",
    ];
    assert_eq!(ran.out.lines().count(), expected.len(), "{}", ran.out);
    for (line, expected) in ran.out.lines().zip(expected) {
        assert!(line.contains(expected), "`{line}` lacks `{expected}`");
    }
}

#[test]
fn the_entities_of_hecs_are_objects() {
    let ran = run(&mut example("hecs_world"));
    assert_eq!((ran.status, ran.err.as_str()), (0, ""));
    let expected = [
        "the knight is stronger:\ttrue",
        "the troll falls with 7 hp, scarred by [\"sword\"]",
        "alive:\ttrue\tfalse",
    ];
    assert_eq!(ran.out.lines().collect::<Vec<_>>(), expected);
}
