-- What the scenarios drive games with. `command` is in `scenarios.rs`.

local Game, last_id, games, problems = {}, 0, {}, {}
Game.__index = Game

local function ask(game, verb, a, b)
  local lists = command(game.id, verb, a, b)
  if lists[1][1] then error("the sink has: " .. table.concat(lists[1], "\n"), 3) end
  return lists[2], lists[3], lists[4]
end

--- Writes the files, which may be just the text of main.lua, and runs that. `before` runs first, as a string.
function start(files, before)
  last_id = last_id + 1
  local game = setmetatable({ id = last_id, texts = {} }, Game)
  games[game] = true
  for name, text in pairs(type(files) == "string" and { main = files } or files) do game:write(name, text) end
  game:run("log = {} function say(word) rawset(log, #log + 1, tostring(word)) end" .. (before or ""))
  ask(game, "run", "main.lua")
  return game
end

--- A name with no ending is a script's.
function Game:write(name, text)
  self.texts[name] = text
  ask(self, "write", name:find(".", 1, true) and name or name .. ".lua", text)
end

function Game:run(code) return ask(self, "eval", code)[1] end

function Game:step(count)
  for _ = 1, count or 1 do ask(self, "step") end
end

--- Goes on in a new state and a new folder, by way of a snapshot as bytes.
function Game:resume()
  ask(self, "resume")
  for name, text in pairs(self.texts) do self:write(name, text) end
end

function Game:save() ask(self, "save") end

--- Restores the last object save.
function Game:restore() ask(self, "restore") end

function Game:close()
  games[self] = nil
  command(self.id, "close")
end

--- Checks the values of some expressions, given as their texts with spaces between them.
function Game:expect(expressions, wanted)
  local got = self:run("local function texts(...) local t = {} for i = 1, select('#', ...) do "
    .. "t[i] = tostring((select(i, ...))) end return table.concat(t, ' ') end return texts(" .. expressions .. ")")
  if got ~= wanted then error(("%s is %q, not %q"):format(expressions, got, wanted), 2) end
end

--- Gives the notes of the report, and the files that ran again.
function Game:reload()
  local reloaded, notes, ran_again = ask(self, "reload")
  assert(reloaded[1], "nothing was reloaded")
  return notes, table.concat(ran_again, " ")
end

function Game:change(name, from, to)
  local text = self.texts[name]
  local first, last = text:find(from, 1, true)
  assert(first, "no such text: " .. from)
  self:write(name, text:sub(1, first - 1) .. to .. text:sub(last + 1))
end

--- Replaces some text and reloads. The report must have one note that starts with each of `...`, and no other.
function Game:edit(name, from, to, ...)
  self:change(name, from, to)
  local notes, ran_again = self:reload()
  local is_right = #notes == select("#", ...)
  for at, opening in ipairs({ ... }) do is_right = is_right and notes[at]:sub(1, #opening) == opening end
  if not is_right then error("the notes are: " .. table.concat(notes, "\n"), 2) end
  return ran_again
end

--- Reloads what must fail, and gives the error.
function Game:fail()
  local lists = command(self.id, "reload")
  assert(#lists[1] == 1 and #lists[2] == 0, "the reload did not fail")
  return lists[1][1]
end

function test(name, body)
  local ok, problem = pcall(body)
  if not ok then problems[#problems + 1] = name .. ":\n  " .. tostring(problem) end
  for game in pairs(games) do game:close() end
end

function finish()
  if problems[1] then error("\n" .. table.concat(problems, "\n"), 0) end
end
