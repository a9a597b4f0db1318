//! The game behind `index.html`. It runs the editor's text, and keeps snapshots to rewind to.
#![forbid(unsafe_code)]

use lua_safe::engine::{Engine, ErrorSink, Reloader, Resource, Source};
use lua_safe::snapshot::Snapshot;
use lua_safe::{Budget, Error, Local, Lua, Result, Table};
use std::collections::VecDeque;
use std::fmt;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use wasm_bindgen::prelude::{JsError, wasm_bindgen};

const FILE: &str = "box.lua";
const FRAMES_PER_SNAPSHOT: u32 = 4;
/// The oldest snapshots go once all of them take more bytes than this.
const HISTORY_SIZE: usize = 64 << 20;

/// The editor's text, as the one script file.
#[derive(Clone)]
struct Editor(Arc<Mutex<String>>);

impl Source for Editor {
    fn find(&self, name: &str) -> Result<Option<Resource>> {
        Ok((name == FILE).then(|| Resource::bytes(self.0.lock().unwrap().clone())))
    }
}

impl fmt::Display for Editor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the editor")
    }
}

/// What a script has printed, or an error of it.
#[wasm_bindgen(getter_with_clone)]
pub struct Message {
    pub text: String,
    pub is_error: bool,
    /// Where an error is.
    pub line: Option<u32>,
}

impl From<&Error> for Message {
    fn from(error: &Error) -> Message {
        let line = error.line().filter(|_| error.file() == Some(FILE));
        Message { text: error.to_string(), is_error: true, line }
    }
}

/// The script's global `Box`.
#[wasm_bindgen(getter_with_clone)]
pub struct Shape {
    pub x: f64,
    pub y: f64,
    pub size: f64,
    pub color: String,
}

#[wasm_bindgen]
pub struct Game {
    lua: Lua,
    engine: Engine,
    reloader: Reloader,
    editor: Editor,
    messages: Receiver<Message>,
    history: VecDeque<Snapshot>,
    /// The place in the history that the game has been put back to, until it goes on.
    rewound_to: Option<usize>,
    frame: u32,
}

#[wasm_bindgen]
impl Game {
    #[wasm_bindgen(constructor)]
    pub fn new(text: String, width: u32, height: u32) -> Result<Game, JsError> {
        let budget = Budget::Time(Duration::from_millis(250));
        let mut lua = Lua::builder().memory_limit(16 << 20).budget(budget).build()?;
        let mut s = lua.scope();

        // What does not fit is dropped, so that a script cannot flood the page.
        let (printed, messages) = mpsc::sync_channel(1000);
        let failed = printed.clone();
        s.set_print(move |line| {
            let text = String::from_utf8_lossy(line).chars().take(1000).collect();
            printed.try_send(Message { text, is_error: false, line: None }).ok();
            Ok(())
        })?;
        let sink = ErrorSink::new(move |failure| drop(failed.try_send(failure.error().into())));

        let engine = Engine::new(&mut s, sink)?;
        let reloader = engine.enable_reload(&mut s)?;
        let editor = Editor(Arc::new(Mutex::new(text)));
        engine.resources().add(editor.clone());
        s.set_global("WIDTH", width)?;
        s.set_global("HEIGHT", height)?;
        engine.resources().run(&mut s, FILE)?;
        drop(s);
        let history = VecDeque::new();
        Ok(Game { lua, engine, reloader, editor, messages, history, rewound_to: None, frame: 0 })
    }

    /// Reloads the script. If the new text fails, the old one goes on.
    pub fn edit(&mut self, text: String) -> Result<(), JsError> {
        *self.editor.0.lock().unwrap() = text;
        self.engine.sink().reset();
        self.reloader.reload_changed(&mut self.lua.scope())?;
        Ok(())
    }

    /// Plays one frame. After a rewind, the game goes on from there, with the editor's present text.
    pub fn step(&mut self, seconds: f64) -> Result<(), JsError> {
        if let Some(index) = self.rewound_to.take() {
            self.history.truncate(index);
            self.reloader.reload_changed(&mut self.lua.scope())?;
            self.frame = 0;
        }
        if self.frame.is_multiple_of(FRAMES_PER_SNAPSHOT) {
            self.history.push_back(self.lua.snapshot()?);
            while self.history.iter().map(Snapshot::size).sum::<usize>() > HISTORY_SIZE {
                self.history.pop_front();
            }
        }
        self.frame += 1;
        // An endless loop ends here, and the engine switches its handler off.
        if let Err(error) = self.engine.step(&mut self.lua.scope(), seconds) {
            self.engine.sink().report(lua_safe::engine::Failure::new("frame", error));
        }
        Ok(())
    }

    /// How many moments there are to rewind to.
    pub fn moments(&self) -> usize {
        self.history.len()
    }

    pub fn rewind(&mut self, moment: usize) -> Result<(), JsError> {
        self.lua
            .restore(self.history.get(moment).ok_or_else(|| JsError::new("no such moment"))?)?;
        self.rewound_to = Some(moment);
        Ok(())
    }

    pub fn shape(&mut self) -> Result<Shape, JsError> {
        let mut s = self.lua.scope();
        let it: Local<Table> = s.global("Box")?;
        let (x, y) = (s.get(it, "x")?, s.get(it, "y")?);
        Ok(Shape { x, y, size: s.get(it, "size")?, color: s.get(it, "color")? })
    }

    pub fn take_messages(&mut self) -> Vec<Message> {
        self.messages.try_iter().collect()
    }
}
