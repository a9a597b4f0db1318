//! lua-sys against its headers, against a C compiler, and against mlua.

mod c;
mod headers;
mod layout;
mod macros;
mod mlua_states;
mod mlua_sys_oracle;
mod observe;
mod paths;
