//! What a game builds on a binding: tasks, hooks, events, script objects, script files and mods.
//!
//! An [`Engine`] holds all parts for one state, and [steps](Engine::step) them through a frame. It
//! knows nothing of rendering, physics or scene graphs: a *node* is any object of the host's.
//!
//! ```
//! use lua_safe::Lua;
//! use lua_safe::engine::{Engine, ErrorSink};
//!
//! let mut lua = Lua::new()?;
//! let mut s = lua.scope();
//! let engine = Engine::new(&mut s, ErrorSink::default())?;
//! s.run("Fuse = ScriptObject()
//!        function Fuse:Start() runProcess(function() waitSeconds(1); Hooks:Call('Bang') end) end
//!        Hooks:Add('Bang', 'ears', function() is_ringing = true end)
//!        CreateScriptObject('Fuse')")?;
//!
//! for _ in 0..60 {
//!     engine.step(&mut s, 1.0 / 60.0)?;
//! }
//! assert!(s.global::<bool>("is_ringing")?);
//! engine.shut_down(&mut s)?;
//! # Ok::<(), lua_safe::Error>(())
//! ```
//!
//! # Rules for all parts
//!
//! - The host enters Lua once for a phase, however many handlers run.
//! - A handler's error goes to the [`ErrorSink`], and the other handlers run. A time limit, an
//!   interrupt or a panic ends the call. A handler that ran away is named and switched off.
//! - The order is defined, and the same on every run.
//! - During a dispatch, what is added waits for the next one, what is removed does not run, and what
//!   is replaced runs in its new form and its old place.
//! - What belongs to an object goes with it.

#![forbid(unsafe_code)]

// A part imports only those before it in this list, in Rust and in Lua (`tests/engine/imports.rs`):
// util, sink, values, resources, tasks, handlers, hooks, draw, events, objects, frame,
// saves, reload, uninstall, mods, snapshots, facade.

mod draw;
mod events;
mod facade;
mod frame;
mod handlers;
mod hooks;
mod mods;
mod objects;
mod reload;
mod resources;
mod saves;
mod sink;
mod snapshots;
mod tasks;
mod uninstall;
mod util;
mod values;

pub use draw::{DrawBuffer, DrawCommand};
pub use events::{Events, Subscription};
pub use facade::Engine;
pub use hooks::Hooks;
pub use mods::{Mod, ModStatus, Mods};
pub use objects::{ObjectInfo, ScriptClass, ScriptObjects};
#[cfg(feature = "watch")]
pub use reload::Watcher;
pub use reload::{Journal, JournalPage, ReloadNote, ReloadReport, Reloader};
#[cfg(feature = "zip")]
pub use resources::ZipPackage;
pub use resources::{Embedded, Folder, PendingCall, Resource, Resources, ScriptFunction, Source};
pub use saves::Saves;
pub use sink::{ErrorSink, Failure};
pub use tasks::{Task, TaskInfo, TaskStatus, Tasks, Waiting};
pub use values::{
    Binary, Quaternion, StringHash, Variant, VariantMap, Vector2, Vector3, VectorBuffer,
    value_classes,
};

/// The crate of [`Vector2`], [`Vector3`] and [`Quaternion`], in the version that this crate uses.
pub use glam;
