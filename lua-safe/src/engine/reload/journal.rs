//! How a host has its own data take part in reloads.

use crate::engine::util::lock;
use crate::{Local, Result, Scope, Table};
use std::sync::{Arc, Mutex};

/// Keeps what top levels do to the host's own data, such as the components of an ECS, so that a
/// reload can merge that as it does Lua's tables.
///
/// The host's callbacks note what they read and change on [pages](crate::engine::Reloader::page), which the
/// reloader keeps in their order. In a reload they leave the data alone, and only fill new pages.
/// At its [end](Self::end) the host applies the difference between the old pages and the new.
///
/// No method but `end` may run a script.
pub trait Journal: Send + Sync + 'static {
    /// Whether the stores into this object's fields go on pages. The reloader then neither leaves
    /// them out nor makes them itself.
    fn covers(&self, s: &mut Scope<'_>, object: Local<'_>) -> Result<bool>;

    /// A reload begins. The list has all pages so far, and the new order has none yet.
    fn begin(&self, s: &mut Scope<'_>, pages: Local<'_, Table>) -> Result<()>;

    /// Whether the code of an old page would read something else if it came next. Then it runs again.
    fn is_stale(&self, s: &mut Scope<'_>, page: Local<'_>) -> Result<bool>;

    /// A page comes next in the new order: an old one whose code does not run again, or one that
    /// has just been made.
    fn append(&self, s: &mut Scope<'_>, page: Local<'_>) -> Result<()>;

    /// The new order loses all but its first `count` pages.
    fn truncate(&self, s: &mut Scope<'_>, count: usize) -> Result<()>;

    /// The reload has succeeded, and `OnReload` is yet to come, or it has failed and been undone.
    /// An error goes to the sink.
    fn end(&self, s: &mut Scope<'_>, has_succeeded: bool) -> Result<()>;
}

/// Where a callback notes what the running top level does: see [`Reloader::page`](crate::engine::Reloader::page).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct JournalPage<'s> {
    /// The host's object.
    pub object: Local<'s>,
    /// The same for a top level and all that it has caused, also after reloads, and higher for a
    /// later one. The game may have been played between two groups.
    pub group: u32,
    /// Whether a reload is running the top level.
    pub is_in_reload: bool,
}

#[derive(Default)]
struct Slot(Mutex<Option<Arc<dyn Journal>>>);

pub(super) fn journal_of(s: &Scope<'_>) -> Option<Arc<dyn Journal>> {
    lock(&s.singleton::<Slot>().0).clone()
}

pub(super) fn set_journal(s: &Scope<'_>, journal: impl Journal) {
    *lock(&s.singleton::<Slot>().0) = Some(Arc::new(journal));
}

/// The functions by which the Lua side calls the journal.
pub(super) fn library<'s>(s: &mut Scope<'s>) -> Result<Local<'s, Table>> {
    let covers = |s: &mut Scope, object: Local| {
        journal_of(s).map_or(Ok(false), |journal| journal.covers(s, object))
    };
    let begin =
        |s: &mut Scope, pages: Local<Table>| journal_of(s).map_or(Ok(()), |it| it.begin(s, pages));
    let is_stale = |s: &mut Scope, page: Local| {
        journal_of(s).map_or(Ok(false), |journal| journal.is_stale(s, page))
    };
    let append = |s: &mut Scope, page: Local| journal_of(s).map_or(Ok(()), |it| it.append(s, page));
    let truncate =
        |s: &mut Scope, count: usize| journal_of(s).map_or(Ok(()), |it| it.truncate(s, count));
    let functions = [
        ("covers", s.create_function(covers)?),
        ("begin", s.create_function(begin)?),
        ("is_stale", s.create_function(is_stale)?),
        ("append", s.create_function(append)?),
        ("truncate", s.create_function(truncate)?),
    ];
    let library = s.create_table()?;
    functions.into_iter().try_for_each(|(name, function)| s.raw_set(library, name, function))?;
    Ok(library)
}
