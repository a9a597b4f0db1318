//! Runs a script alone, or with a debugger that has breakpoints on the lines that never run.

use crate::{failure, limited};
use lua_safe::debugger::Debugger;
use lua_safe::{Chunk, Result};
use std::io::Write;
use std::net::TcpStream;
use std::time::Duration;

const SECRET: &str = "a-secret-of-the-benchmark";
const MARK: &str = "-- breakpoint";
/// So that every script has such a line.
const UNUSED: &str = "\nfunction unused()\n  print('never') -- breakpoint\nend";

pub fn run(path: &str, is_attached: bool) -> Result<()> {
    let text = std::fs::read_to_string(path).map_err(failure)? + UNUSED;
    let mut lua = limited()?;
    let s = &mut lua.scope();
    let _client = is_attached
        .then(|| attach(&Debugger::listen_with_secret(s, 0, SECRET)?, &text))
        .transpose()?;
    s.run(Chunk::new(&text).name("measured.lua"))
}

fn attach(debugger: &Debugger, text: &str) -> Result<TcpStream> {
    let marked = (1..).zip(text.lines()).filter(|(_, line)| line.ends_with(MARK));
    let lines: Vec<u32> = marked.map(|(number, _)| number).collect();
    let mut client = TcpStream::connect(("127.0.0.1", debugger.port()))?;
    let requests = [
        ("initialize", "{}".to_owned()),
        ("attach", format!(r#"{{"secret":"{SECRET}"}}"#)),
        ("setBreakpoints", format!(r#"{{"source":{{"path":"measured.lua"}},"lines":{lines:?}}}"#)),
        ("setExceptionBreakpoints", r#"{"filters":["uncaught"]}"#.to_owned()),
        ("configurationDone", "{}".to_owned()),
    ];
    for (seq, (command, arguments)) in (1..).zip(requests) {
        let body = format!(
            r#"{{"seq":{seq},"type":"request","command":"{command}","arguments":{arguments}}}"#
        );
        write!(client, "Content-Length: {}\r\n\r\n{body}", body.len())?;
    }
    match debugger.wait_for_client(Duration::from_secs(60)) {
        true => Ok(client),
        false => Err(failure("the client has not attached")),
    }
}
