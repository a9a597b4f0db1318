//! The debugger, as an editor uses it: through `lua-safe --dap`, and attached to a game.

mod attach;
mod breakpoints;
pub mod client;
mod protocol;
mod steps;
mod variables;
