//! `bouncing_box`, `raw_api` and `npc_combat`.

use crate::{example, run, script};

fn positions(out: &str) -> Vec<(f64, f64)> {
    let position = |line: &str| {
        let (x, y) = line.strip_prefix("x = ")?.split_once("  y = ")?;
        x.parse().ok().zip(y.parse().ok())
    };
    out.lines().map(|line| position(line).expect(line)).collect()
}

#[test]
fn the_box_moves_and_stays_within_its_walls() {
    for name in ["bouncing_box", "raw_api"] {
        let ran = run(&mut example(name));
        let positions = positions(&ran.out);
        assert!(
            ran.status == 0
                && ran.out.starts_with("x = 1.000  y = 0.000\n")
                && positions.len() == 11,
            "{ran:?}"
        );
        assert!(
            positions.iter().all(|(x, y)| x.abs() <= 1.0 && y.abs() <= 1.5)
                && positions[1] != positions[0]
        );
    }
}

#[test]
fn the_box_goes_on_after_an_error_in_update() {
    let text = "local n = 0
        function update()
          n = n + 1
          local x, y = randvelocity(n)
          BoxX, BoxY = math.sqrt(x * x + y * y), MIN_HEIGHT
          assert(n ~= 3, 'third')
        end";
    let ran = run(example("bouncing_box").arg(script("box.lua", text)));
    assert_eq!(
        positions(&ran.out)[1..],
        *(1..=10).map(|n| (f64::from(n), -1.5)).collect::<Vec<_>>()
    );
    assert!(ran.status == 0 && ran.err.matches("box.lua:6: third").count() == 1, "{ran:?}");
}

#[test]
fn the_npc_fights_and_a_wrong_argument_is_explained() {
    let ran = run(&mut example("npc_combat"));
    for line in [
        "Gate guard: Halt, Ann!",
        "in combat with Bo: true, health: 55",
        "challenges: 2",
        "mistake.lua:1: bad argument #1 to 'InCombat' (expected a string, got number)",
    ] {
        assert!(
            ran.status == 0 && ran.out.lines().any(|printed| printed == line),
            "{line}: {ran:?}"
        );
    }
}
