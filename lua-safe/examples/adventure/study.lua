-- A room: the door is locked, and the butler trades its key for a light.
-- luacheck: globals enter_room open_door talk_butler
-- luacheck: read globals getGameState setGameState getActorState setActorState actorSays runDialogue
-- luacheck: read globals actorGotoTarget actorPlayAnimation actorRemove pickupItem hasItem actiondone
-- luacheck: read globals runProcess waitSignal waitSeconds

---@param actor string
---@param target string
local function walk(actor, target)
  actorGotoTarget(actor, target)
  waitSignal("arrived_" .. actor)
end

---@param actor string
---@param lines string|string[]
local function say(actor, lines)
  actorSays(actor, lines)
  waitSignal("finishedspeaking_" .. actor)
end

function enter_room()
  setActorState("butler", "has_key", true)
  runProcess(walk, "butler", "window")
  walk("player", "desk")
  waitSeconds(0.5)
  say("player", { "So this is the study.", "It is darker than I remember." })
end

function talk_butler()
  runDialogue("butler")
  if not hasItem("lamp") then
    say("butler", "I cannot find a thing without a light.")
  elseif getActorState("butler", "has_key") then
    say("butler", { "A light, at last.", "Here is your key." })
    setActorState("butler", "has_key", false)
    pickupItem("key")
    walk("butler", "stairs")
    actorRemove("butler")
  end
  actiondone()
end

function open_door()
  walk("player", "door")
  if getGameState("door_is_open") then
    say("player", "It is open already.")
  elseif hasItem("key") then
    actorPlayAnimation("player", "unlock")
    setGameState("door_is_open", true)
    say("player", "Free at last.")
  else
    say("player", "Locked.")
  end
  actiondone()
end
