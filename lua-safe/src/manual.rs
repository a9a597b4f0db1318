//! Makes every Rust block of the manual a test.

macro_rules! pages {
    ($($(#[$condition:meta])* $name:ident: $path:literal,)*) => {$(
        $(#[$condition])*
        #[doc = include_str!($path)]
        mod $name {}
    )*};
}

pages! {
    differences: "../../docs/differences.md",
    #[cfg(all(feature = "async", feature = "engine"))]
    tasks: "../../docs/tasks.md",
}
