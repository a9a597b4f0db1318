//! Makes every Rust block of the manual a test.

macro_rules! pages {
    ($($(#[$condition:meta])* $name:ident: $path:literal,)*) => {$(
        $(#[$condition])*
        #[doc = include_str!($path)]
        mod $name {}
    )*};
}

pages! {
    readme: "../../README.md",
    stack: "../../docs/stack.md",
    functions: "../../docs/functions.md",
    limits: "../../docs/limits.md",
    migrating: "../../docs/migrating.md",
    #[cfg(all(feature = "derive", feature = "serde"))]
    data: "../../docs/data.md",
    #[cfg(feature = "derive")]
    editor_support: "../../docs/editor-support.md",
    #[cfg(feature = "debugger")]
    debugging: "../../docs/debugging.md",
    #[cfg(all(feature = "console", feature = "coverage", feature = "heap", feature = "profiler"))]
    profiling: "../../docs/profiling.md",
    #[cfg(feature = "derive")]
    objects: "../../docs/objects.md",
    differences: "../../docs/differences.md",
    #[cfg(all(feature = "derive", feature = "engine"))]
    engine_host: "../../docs/engine-host.md",
    #[cfg(feature = "engine")]
    engine_values: "../../docs/engine-values.md",
    #[cfg(feature = "engine")]
    mods: "../../docs/mods.md",
    #[cfg(all(feature = "derive", feature = "engine"))]
    snapshots: "../../docs/snapshots.md",
    #[cfg(all(feature = "async", feature = "engine"))]
    tasks: "../../docs/tasks.md",
}
