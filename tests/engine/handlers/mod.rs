//! What holds for every kind of handler: hooks, subscriptions and the methods of script objects.

mod accelerated;
mod entering_lua;
mod errors;
mod limits;
mod model;
mod runaways;
