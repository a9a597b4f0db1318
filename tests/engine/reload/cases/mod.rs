//! Small programs, each of which shows one kind of edit that is easy to lose.

mod failed_reload_not_undone;
mod reload_base_method;
mod reload_ignores_edits;
mod reload_passes_cap;
mod reload_wrapper_stacks;
