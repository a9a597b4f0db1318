//! A client of the Debug Adapter Protocol.

use crate::{command, script};
use serde_json::{Value, json};
use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

pub struct Client {
    input: Box<dyn Write>,
    messages: Receiver<Value>,
    events: VecDeque<Value>,
    seq: u64,
    pub child: Option<Child>,
    /// The text of the `output` events so far, by category.
    pub output: Value,
    /// The thread of the last stop, and its frames.
    pub thread: Value,
    pub frames: Vec<Value>,
}

impl Drop for Client {
    fn drop(&mut self) {
        self.child.as_mut().map(|child| (child.kill(), child.wait()));
    }
}

/// Sends a message that no test expects if the output has anything but the protocol.
fn read_message(output: &mut impl BufRead) -> Option<Value> {
    let mut header = String::new();
    output.read_line(&mut header).ok().filter(|count| *count > 0)?;
    output.read_line(&mut header).ok()?;
    let length = header.strip_prefix("Content-Length: ").and_then(|it| it.strip_suffix("\r\n\r\n"));
    let Some(length) = length else { return Some(json!({ "type": "junk", "text": header })) };
    serde_json::from_reader(output.take(length.parse().unwrap())).ok()
}

impl Client {
    fn new(input: impl Write + 'static, output: impl Read + Send + 'static) -> Client {
        let ((sender, messages), mut output) = (channel(), BufReader::new(output));
        std::thread::spawn(move || {
            std::iter::from_fn(|| read_message(&mut output)).try_for_each(|it| sender.send(it))
        });
        let (events, frames, thread) = Default::default();
        let output = json!({ "stdout": "", "stderr": "", "console": "" });
        Client {
            input: Box::new(input),
            messages,
            events,
            seq: 0,
            child: None,
            output,
            thread,
            frames,
        }
    }

    pub fn spawn(command: &mut Command) -> Client {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut client = Client::new(child.stdin.take().unwrap(), child.stdout.take().unwrap());
        client.child = Some(child);
        client
    }

    /// Starts the command, and initializes it.
    pub fn start(options: &[&str]) -> Client {
        let mut client = Client::spawn(command().arg("--dap").args(options));
        client.ask("initialize", json!({ "adapterID": "lua-safe" }));
        client.event("initialized");
        client
    }

    /// Launches a new script with breakpoints, and stops at uncaught errors.
    pub fn launch(name: &str, text: &str, options: &[&str], points: Value) -> (Client, PathBuf) {
        let (mut client, path) =
            (Client::start(options), script(&format!("debugger/{name}/main.lua"), text));
        client.ask("launch", json!({ "program": path }));
        client.break_at(&path, points);
        client.ask("setExceptionBreakpoints", json!({ "filters": ["uncaught"] }));
        client.ask("configurationDone", json!({}));
        (client, path)
    }

    pub fn connect(port: u16) -> (Client, TcpStream) {
        let stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
        stream.set_nodelay(true).unwrap();
        (Client::new(stream.try_clone().unwrap(), stream.try_clone().unwrap()), stream)
    }

    pub fn write(&mut self, bytes: impl AsRef<[u8]>) {
        self.input.write_all(bytes.as_ref()).unwrap();
    }

    /// The next message, or `None` at the end of the connection.
    pub fn next(&mut self) -> Option<Value> {
        let message = match self.messages.recv_timeout(Duration::from_secs(120)) {
            Err(RecvTimeoutError::Timeout) => panic!("nothing came, after {}", self.output),
            message => message.ok()?,
        };
        assert_ne!(message["type"], "junk", "{message}");
        if message["event"] == "output" {
            let so_far = &mut self.output[message["body"]["category"].as_str().unwrap()];
            *so_far = [so_far.as_str().unwrap(), message["body"]["output"].as_str().unwrap()]
                .concat()
                .into();
        } else if message["type"] == "event" {
            self.events.push_back(message.clone());
        }
        Some(message)
    }

    pub fn response(&mut self) -> Value {
        std::iter::from_fn(|| self.next()).find(|it| it["type"] == "response").expect("it hung up")
    }

    fn request(&mut self, command: &str, arguments: Value) -> Value {
        self.seq += 1;
        let text = json!({ "seq": self.seq, "type": "request", "command": command, "arguments": arguments }).to_string();
        self.write(format!("Content-Length: {}\r\n\r\n{text}", text.len()));
        let response = self.response();
        assert_eq!(
            (&response["request_seq"], &response["command"]),
            (&json!(self.seq), &json!(command))
        );
        response
    }

    /// The body of a request that has to succeed.
    #[track_caller]
    pub fn ask(&mut self, command: &str, arguments: Value) -> Value {
        let mut response = self.request(command, arguments);
        assert_eq!(response["success"], true, "{response}");
        response["body"].take()
    }

    /// Checks that a request fails, with `part` in its message.
    #[track_caller]
    pub fn refused(&mut self, command: &str, arguments: Value, part: &str) {
        let response = self.request(command, arguments);
        assert!(
            response["success"] == false && response["message"].as_str().unwrap().contains(part),
            "{response}"
        );
    }

    /// The body of the next event of this kind. No stop and no end may come first.
    #[track_caller]
    pub fn event(&mut self, name: &str) -> Value {
        loop {
            match self.events.pop_front() {
                Some(mut event) if event["event"] == name => return event["body"].take(),
                Some(event) => {
                    assert!(event["event"] == "breakpoint", "{event} after {}", self.output)
                }
                None => drop(self.next().expect("it hung up")),
            }
        }
    }

    /// Each of `points` is a line, or a whole breakpoint.
    pub fn break_at(&mut self, path: impl AsRef<Path>, points: Value) -> Value {
        let point = |it: &Value| if it.is_number() { json!({ "line": it }) } else { it.clone() };
        let points: Vec<_> = points.as_array().unwrap().iter().map(point).collect();
        self.ask(
            "setBreakpoints",
            json!({ "source": { "path": path.as_ref() }, "breakpoints": points }),
        )["breakpoints"]
            .take()
    }

    /// Waits for a stop, and gives its line.
    #[track_caller]
    pub fn stop(&mut self, reason: &str) -> u64 {
        let event = self.event("stopped");
        self.thread = event["threadId"].clone();
        self.frames = self.stack(&event["threadId"]);
        assert_eq!(event["reason"], reason, "{event} at {:?}", self.frames);
        self.frames.first().map_or(0, |frame| frame["line"].as_u64().unwrap())
    }

    pub fn stack(&mut self, thread: &Value) -> Vec<Value> {
        self.ask("stackTrace", json!({ "threadId": thread }))["stackFrames"]
            .as_array()
            .unwrap()
            .clone()
    }

    pub fn go(&mut self, command: &str) -> &mut Client {
        self.ask(command, json!({ "threadId": self.thread.as_u64().unwrap_or(1) }));
        self
    }

    /// Takes steps, and gives the line of each.
    #[track_caller]
    pub fn steps(&mut self, commands: &[&str]) -> Vec<u64> {
        commands.iter().map(|command| self.go(command).stop("step")).collect()
    }

    pub fn in_frame(&self, frame: usize, text: &str, context: &str) -> Value {
        json!({ "expression": text, "frameId": self.frames[frame]["id"], "context": context })
    }

    #[track_caller]
    pub fn evaluate(&mut self, text: &str) -> String {
        self.ask("evaluate", self.in_frame(0, text, "repl"))["result"].as_str().unwrap().to_owned()
    }

    /// The locals, the upvalues or the globals of a frame, as something to open.
    pub fn scope(&mut self, frame: usize, index: usize) -> Value {
        self.ask("scopes", json!({ "frameId": self.frames[frame]["id"] }))["scopes"][index].take()
    }

    pub fn page(&mut self, holder: &Value, mut page: Value) -> Vec<Value> {
        page["variablesReference"] = holder["variablesReference"].clone();
        self.ask("variables", page)["variables"].as_array().unwrap().clone()
    }

    /// The children of a variable, as `name=value`.
    pub fn list(&mut self, holder: &Value, page: Value) -> String {
        let text = |it: &Value| {
            format!("{}={}", it["name"].as_str().unwrap(), it["value"].as_str().unwrap())
        };
        self.page(holder, page).iter().map(text).collect::<Vec<_>>().join(" ")
    }

    /// Waits for the script's end, and gives its status.
    #[track_caller]
    pub fn finish(&mut self) -> i64 {
        let status = self.event("exited")["exitCode"].as_i64().unwrap();
        self.event("terminated");
        self.leave();
        status
    }

    /// Disconnects, and checks that the connection and the command end.
    pub fn leave(&mut self) {
        self.ask("disconnect", json!({}));
        assert_eq!(self.next(), None);
        assert!(self.child.as_mut().is_none_or(|child| child.wait().unwrap().success()));
    }
}
