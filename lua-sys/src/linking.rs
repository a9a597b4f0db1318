//! Which Lua the declarations refer to.

/// Picks the first group of items for our own core, and the second for another host's Lua. The three
/// features are all on only under `--all-features`, which has to build lua-safe too.
macro_rules! by_core {
    ({ $($ours:item)* } else { $($theirs:item)* }) => {
        by_core!(
            any(
                not(any(feature = "system", feature = "module")),
                all(feature = "link", feature = "system", feature = "module")
            ),
            { $($ours)* }, { $($theirs)* }
        );
    };
    ($is_ours:meta, { $($ours:item)* }, { $($theirs:item)* }) => {
        $(#[cfg($is_ours)] $ours)*
        $(#[cfg(not($is_ours))] $theirs)*
    };
}

by_core!({
    /// Whether these declarations refer to the core of `lua-vendor`, and not to another host's Lua.
    pub const IS_OWN_CORE: bool = true;

    #[cfg(feature = "link")]
    extern crate lua_vendor as _;

    /// A function's name for the linker. `vendor/build/symbols.rs` gives the core's this prefix.
    macro_rules! symbol {
        ($name:literal) => {
            concat!("luasafe_", $name)
        };
    }
} else {
    /// Whether these declarations refer to the core of `lua-vendor`, and not to another host's Lua.
    pub const IS_OWN_CORE: bool = false;

    #[cfg(all(feature = "system", not(feature = "module")))]
    const _: () = if let Some(problem) = lua_sys_system::PROBLEM {
        panic!("{}", problem)
    };

    macro_rules! symbol {
        ($name:literal) => {
            $name
        };
    }
});
