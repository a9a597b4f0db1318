//! The interpreter's fast paths must do what its plain ones do. Under a line hook it runs no
//! sequence and no builtin, and does every operator and call in the general way.

use lua_safe::{Chunk, Function, Local, Lua, Result};

/// What each of the generated functions has computed or raised, and the state that it has left.
fn outcomes(seed: u32, is_plain: bool) -> Result<Vec<String>> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let generate: Local<Function> =
        s.eval(Chunk::new(include_str!("generate.lua")).name("generate.lua"))?;
    let sources: Vec<String> = s.call(generate, (seed, 250))?;
    let run: Local<Function> = s.eval(Chunk::new(include_str!("run.lua")).name("run.lua"))?;
    if is_plain {
        s.set_line_hook(|_, _| Ok(()))?;
    }
    s.call(run, sources)
}

#[test]
fn generated_programs_give_the_same_on_the_fast_paths_as_on_the_plain_ones() -> Result<()> {
    let (mut returned, mut raised) = (0, 0);
    for seed in 0..8 {
        let (fast, plain) = (outcomes(seed, false)?, outcomes(seed, true)?);
        assert_eq!(fast.len(), plain.len());
        for (fast, plain) in fast.iter().zip(&plain) {
            assert!(fast == plain, "with seed {seed}, fast:\n{fast}\nplain:\n{plain}");
            returned += fast.matches("called true").count();
            raised += fast.matches("called false").count();
        }
    }
    assert!(returned > raised && raised > 1000, "{returned} calls returned, and {raised} raised");
    Ok(())
}

#[test]
fn exact_powers_have_the_bits_that_pow_gives() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let power: Local<Function> = s.eval("return function(x, y) return x ^ y end")?;
    let bases = (-3..=40).map(f64::from).chain([0.5, 2.5, 255.0, 256.0, 1e3, 65_536.0, 208_063.0]);
    let bases = bases.chain([208_064.0, 2_147_483_647.0, 1e300, -0.0, f64::INFINITY, f64::NAN]);
    for x in bases {
        let last = if x == 2.0 { 1100 } else { 60 };
        let exponents = (-last..=last).map(f64::from).chain([0.5, -0.5, 1.5, -0.0, 1e10, f64::NAN]);
        // A square is one multiplication.
        for y in exponents.filter(|&y| y != 2.0) {
            let (ours, expected): (f64, f64) = (s.call(power, (x, y))?, libm::pow(x, y));
            let is_same =
                ours.to_bits() == expected.to_bits() || ours.is_nan() && expected.is_nan();
            assert!(is_same, "{x} ^ {y} gives {ours}, not {expected}");
        }
    }
    Ok(())
}

#[test]
fn the_parts_of_a_number_have_the_bits_that_modf_gives() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let modf: Local<Function> = s.eval("return math.modf")?;
    let sizes = [0.0, 5e-324, 0.5, 1.0, 2.75, 4_503_599_627_370_495.5, 1e17, f64::INFINITY];
    for x in sizes.into_iter().flat_map(|size| [size, -size]) {
        let (whole, fraction): (f64, f64) = s.call(modf, x)?;
        let expected = libm::modf(x);
        let bits = [fraction, whole].map(f64::to_bits);
        assert_eq!(bits, [expected.0, expected.1].map(f64::to_bits), "{x}");
    }
    let (whole, fraction): (f64, f64) = s.call(modf, f64::NAN)?;
    assert!(whole.is_nan() && fraction.is_nan());
    Ok(())
}
