//! Script files and other resources, from an ordered list of sources.

mod beneath;
mod embedded;
mod folder;
mod function;
mod get_file;
mod install;
mod list;
mod name;
mod require;
mod search;
mod source;
#[cfg(feature = "zip")]
mod zip_package;

pub use embedded::Embedded;
pub use folder::Folder;
pub use function::{PendingCall, ScriptFunction};
pub(super) use list::FileTracker;
pub use list::Resources;
pub(super) use search::{Loaded, Origin, Place};
pub use source::{Resource, Source};
pub(super) use source::{failure, shown};
#[cfg(feature = "zip")]
pub use zip_package::ZipPackage;
