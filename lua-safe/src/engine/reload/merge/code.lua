-- Gives the game's functions their new code, and makes what the new text has made refer to the kept objects.
--
-- A function that a top level has made takes the code of the fresh one that stands for it. One that the game has
-- made, as in a `Start`, takes that of the function which is written at the same place in the new text.

---@type Core, Modules
local core, modules = ...
local records, history, align, homes = modules.records, modules.history, modules.align, modules.homes

local code_of, digest, find, next, type = core.code_of, core.digest, core.find, core.next, core.type
local METATABLE = records.METATABLE

local EMPTY = {}
local UNFIT = "closures that were made of this function lack a variable that its new code uses, and keep the old code"
local GONE = "the new text has no such function, so any closures that the game still has of it keep the old code"
local WAITING = "a task or a coroutine is waiting here, and goes on in the old code of this function"
local DISPLACED = "the game has replaced or removed this function, so its new code is not what runs here"

local code = {}

--- The edited handlers that have no other place than a hook or a subscription, and are no longer there.
---@type function[]
local unhooked = {}

local is_spare = records.spare

-- Fresh objects -----------------------------------------------------------------------------------------------------

---@param body function
local function redirect_closure(body)
  local kept = history.kept
  for index = 1, #core.upvalue_names(body) do
    local cell = core.cell(body, index)
    if kept[cell] then
      core.join(body, index, kept[cell])
    elseif kept[core.get(cell, 1)] and (history.fresh[cell] or not records.births[cell]) then
      core.set(cell, 1, kept[core.get(cell, 1)])
    end
  end
  core.environment(body, kept[core.environment(body)])
end

--- Makes the fresh objects refer to the kept ones. Nothing older refers to a fresh one, except through an edit.
function code.redirect()
  local kept, objects, cell_code = history.kept, {}, code_of(core.model_cell)
  for object in next, history.fresh do objects[#objects + 1] = object end
  for old in next, history.alias do
    -- It has been made by this reload too, in a run that had to be repeated.
    if not history.number[history.first_births[old]] and not history.ghosts[history.first_births[old]]
      and not history.first_births[old].is_games then
      objects[#objects + 1] = old
    end
  end
  for at = 1, next(kept) and #objects or 0 do
    local object = objects[at]
    if type(object) == "table" and not kept[object] then
      core.translate(object, kept)
      local metatable = kept[core.get(object, METATABLE)]
      if metatable then core.set(object, METATABLE, metatable) end
    elseif type(object) == "thread" then
      core.translate(object, kept)
    elseif code_of(object) and code_of(object) ~= cell_code then
      redirect_closure(object)
    end
  end
end

-- Functions by their place in the text ------------------------------------------------------------------------------

--- What is known while the old text of the files is laid beside the new.
---@class Mapping
---@field plans table<lightuserdata, any[]> see `functions.c`
---@field is_changed table<lightuserdata, boolean>
---@field paired table<lightuserdata, lightuserdata> for the code of a paired function, that of its other version
---@field numbers table<lightuserdata, integer> a number for each such new code
---@field cells table<string, function|false> the locals of the file's new top level

--- The functions that are written in one.
---@param mapping Mapping
---@param body function
---@param is_old boolean
---@return { body: function, name: any, sources: string }[], number[][]
local function inner_functions(mapping, body, is_old)
  local flat, list, features = core.inner_functions(body), {}, {}
  for at = 1, #flat, 3 do
    local inner, name = flat[at], flat[at + 1]
    local own = { core.digest_code(inner) }
    local twin = is_old and mapping.paired[code_of(inner)] or not is_old and code_of(inner)
    if name then own[2], own[3] = digest(name), digest(name) end
    if twin and mapping.numbers[twin] then own[#own + 1] = digest(false, mapping.numbers[twin]) end
    list[#list + 1] = { body = inner, name = name, sources = flat[at + 2] }
    features[#list], is_spare[inner] = own, true
  end
  return list, features
end

---@param mapping Mapping
---@param old function
local function abandon(mapping, old)
  mapping.plans[code_of(old)] = {}
  for _, inner in next, (inner_functions(mapping, old, true)) do abandon(mapping, inner.body) end
end

---@param mapping Mapping
---@param old function
---@param new function
---@param is_files table<string, true>? the new function's upvalues that are locals of the top level, unless it is that
local function lay_beside(mapping, old, new, is_files)
  local olds, old_features = inner_functions(mapping, old, true)
  local news, new_features = inner_functions(mapping, new, false)
  local alignment = align.by_features(old_features, new_features)
  align.by_position(alignment, #olds, #news, function(a, b, is_even)
    return is_even and olds[a].name == news[b].name
  end)
  for at = 1, #olds do
    local body, successor = olds[at].body, news[alignment.to[at]]
    if successor then
      local plan, positions, inner_is_files = { successor.body }, {}, {}
      for index, name in next, core.upvalue_names(body) do positions[name] = index end
      for index, name in next, core.upvalue_names(successor.body) do
        inner_is_files[name] = not is_files or (is_files[name] and find(successor.sources, "^o", index)) or nil
        plan[index + 1] = positions[name] or (inner_is_files[name] and mapping.cells[name]) or false
      end
      mapping.plans[code_of(body)] = plan
      mapping.is_changed[code_of(body)] = old_features[at][1] ~= new_features[alignment.to[at]][1]
      lay_beside(mapping, body, successor.body, inner_is_files)
    else
      abandon(mapping, body)
    end
  end
end

---@param run Run
---@return table<string, function|false>
local function cells_of(run)
  local cells = {}
  for at = 1, #run.parts do
    for name, cell in next, not run.parts[at].kind and run.parts[at].cells or EMPTY do
      cells[name] = cells[name] == nil and (history.kept[cell] or cell)
    end
  end
  return cells
end

---@param notes table[]
---@param body function
---@param line integer?
---@param message string
local function note(notes, body, line, message)
  local source, first = core.source(body)
  notes[#notes + 1] = { file = (core.gsub(source, "^[@=]", "")), line = line or first, message = message }
end

---@param mapping Mapping
---@param found table<function, boolean>
---@param notes table[]
local function note_left_behind(mapping, found, notes)
  local is_noted = {}
  for body, has_changed in next, found do
    local id = code_of(body) or body
    local plan = not has_changed and not is_spare[body] and not records.stale[body] and mapping.plans[id]
    if plan and not is_noted[id] and (mapping.is_changed[id] or (not plan[1] and not records.births[body])) then
      is_noted[id] = true
      note(notes, body, nil, plan[1] and UNFIT or GONE)
    end
  end
end

--- Notes the edited functions that the game has replaced by others. It comes before the edits are merged.
function code.note_displaced()
  for body in next, history.recoded do
    if homes.is_displaced(body) then homes.note(body, nil, DISPLACED) end
  end
end

--- Is told of an edited function whose hook or subscription the game has replaced or removed.
---@param body function
function code.note_unhooked(body)
  if not homes.holder_of(body) then unhooked[#unhooked + 1] = body end
end

---@param reruns Rerun[]
---@param notes table[]
function code.replace(reruns, notes)
  local models, count = {}, 0
  local mapping = { plans = {}, is_changed = {}, paired = {}, numbers = {}, cells = EMPTY }
  for old, new in next, history.alias do
    local birth = history.first_births[old]
    if birth.functions and birth.functions[old] and core.can_take_code(old, new) then
      models[old], mapping.paired[code_of(old)], count = new, code_of(new), count + 1
      mapping.numbers[code_of(new)], is_spare[new] = count, true
      local environment = core.environment(new)
      if not core.rawequal(birth.functions[old], environment) then core.environment(old, environment, new) end
    end
  end
  for at = 1, #reruns do
    local chunks = reruns[at].chunks
    mapping.cells = cells_of(reruns[at].run)
    for index = 1, #chunks - 1 do
      mapping.plans[code_of(chunks[index])], is_spare[chunks[index]] = {}, true
      lay_beside(mapping, chunks[index], chunks[#chunks])
    end
  end
  local found, waiting = core.replace_code(models, mapping.plans, records.stale)
  local is_noted = {}
  for at = 1, #waiting, 2 do
    local place = core.source(waiting[at]) .. ":" .. waiting[at + 1]
    if not is_noted[place] then
      note(notes, waiting[at], waiting[at + 1], WAITING)
    end
    is_noted[place] = true
  end
  note_left_behind(mapping, found, notes)
  for at = 1, #unhooked do note(notes, unhooked[at], nil, DISPLACED) end
  unhooked = {}
end

return code
