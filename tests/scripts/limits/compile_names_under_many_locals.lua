-- expect: time
-- Looking a name up through many functions full of locals is stopped.
local level = "local " .. ("v,"):rep(190) .. "v return function() "
local source = level:rep(60) .. ("g=g "):rep(100000) .. (" end"):rep(60)
while true do assert(loadstring(source)) end
