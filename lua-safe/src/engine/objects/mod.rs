//! Script objects: tables with a class, whose methods the engine calls.
//!
//! `objects.lua` creates and destroys them, and calls the methods that run once, such as `Start`.
//! `phases.lua` calls the methods that run in every frame, such as `Update`. `creators.lua` records
//! which object has created which, and `task_owners.lua` says whose a new task is.

mod attributes;
mod host_functions;
mod script_objects;

pub(super) use attributes::{copy_attributes, is_attribute, is_attribute_name, replace_attributes};
pub use script_objects::{ObjectInfo, ScriptClass, ScriptObjects};
