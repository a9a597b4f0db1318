---@type table<string, number>
return { bread = 2, umbrella = 10 }
