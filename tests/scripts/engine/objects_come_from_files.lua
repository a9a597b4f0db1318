-- frames: 0
-- A class can come from a file, which runs once, with or without a node.
local node = {}
local first, second = CreateScriptObject("classes/lamp.lua", "Lamp"), CreateScriptObject(node, "classes/lamp.lua", "Lamp")
assert(lamp_file_runs == 1 and first.is_lit and first.node == nil and second.node == node)
assert(CreateScriptObject(nil, "Lamp").is_lit)
local worked, message = pcall(CreateScriptObject, "classes/missing.lua", "Lamp")
assert(not worked and message:find("missing.lua", 1, true), message)
worked, message = pcall(CreateScriptObject, "classes/lamp.lua", "Candle")
assert(not worked and message:find("no script object class 'Candle' in 'classes/lamp.lua'", 1, true), message)
assert(lamp_file_runs == 1)
print("ok")
