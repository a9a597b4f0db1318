//! The C library that the core has in a browser. `.ci/targets wasm32-unknown-unknown` runs this
//! with the other tests, in Berlin's time zone.
#![cfg(target_family = "wasm")]

use lua_safe::{Budget, ErrorKind, Lua};
use std::time::Duration;
use wasm_bindgen::prelude::wasm_bindgen;
use wasm_bindgen_test::wasm_bindgen_test as test;

#[wasm_bindgen(inline_js = "
    let lines = [], log = console.log;
    export function listen() { log = console.log; console.log = (line) => lines.push(line); }
    export function heard() { console.log = log; return lines.splice(0); }")]
extern "C" {
    fn listen();
    fn heard() -> Vec<String>;
}

fn eval(code: &str) -> String {
    Lua::builder().trusted().build().unwrap().scope().eval(code).unwrap()
}

#[test]
fn output_goes_to_the_console_in_order_and_by_lines() {
    listen();
    eval(r#"print("%s", 1) io.write("half ") print("é") io.write("a\nb\n") return "" "#);
    assert_eq!(heard(), ["%s\t1", "half é", "a", "b"]);
}

#[test]
fn dates_are_in_the_time_zone_of_javascript() {
    let date = |format: &str, time: u32| eval(&format!("return os.date('{format}', {time})"));
    assert_eq!(
        date("!%c|%x|%j|%k|%s", 1_000_000_000),
        "Sun Sep  9 01:46:40 2001|09/09/01|252| 1|1000000000"
    );
    assert_eq!(date("%F %T %z", 1_000_000_000), "2001-09-09 03:46:40 +0200");
    assert_eq!(date("%F %T %z", 1_010_000_000), "2002-01-02 20:33:20 +0100");
    let round_trips = "for time = 1e9, 1.04e9, 86399 do
          local date = os.date('*t', time)
          assert(os.time(date) == time)
          date.isdst, date.month, date.year = nil, date.month + 12, date.year - 1
          assert(os.time(date) == time)
        end
        return tostring(os.date('*t', 1e9).isdst) .. tostring(os.time() > 1.7e9)";
    assert_eq!(eval(round_trips), "truetrue");
}

#[test]
fn the_clock_stops_an_endless_loop() {
    let mut lua = Lua::builder().budget(Budget::Time(Duration::from_millis(20))).build().unwrap();
    let error = lua.scope().run("while true do pcall(error) end").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::TimeLimit);
}

#[test]
fn no_file_can_be_opened() {
    assert_eq!(eval("return select(2, io.open('a'))"), "a: not supported in WebAssembly");
}
