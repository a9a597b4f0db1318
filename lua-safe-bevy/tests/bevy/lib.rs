//! Takes the place of the crate `bevy` when the examples of the manual are compiled.

pub mod prelude {
    pub use bevy_app::{TaskPoolPlugin, prelude::*};
    pub use bevy_ecs::prelude::*;
    pub use bevy_reflect::prelude::*;
    pub use bevy_time::prelude::*;
    pub use bevy_transform::prelude::*;

    bevy_app::plugin_group! {
        pub struct DefaultPlugins {
            bevy_app:::TaskPoolPlugin,
            bevy_time:::TimePlugin,
        }
    }
}
