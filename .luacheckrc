std = "lua51"

-- Definitions for editors declare globals, and have no bodies.
files["**/*.d.lua"] = { allow_defined_top = true, unused = false, ignore = { "131" } }
