//! Bevy's world by reflection: finding a type, and a value inside a component.

pub(crate) mod displaced;
pub(crate) mod edit;
pub(crate) mod fingerprint;
pub(crate) mod growth;
pub(crate) mod kinds;
pub(crate) mod place;
pub(crate) mod shapes;
