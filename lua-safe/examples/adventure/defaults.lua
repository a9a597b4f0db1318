-- What the player does when the room's script has no function for an action.
-- luacheck: read globals actorGotoTarget actorPlayAnimation actorSays pickupItem hasItem actiondone waitSignal

-- A room's script may replace the globals.
local walk, animate, say = actorGotoTarget, actorPlayAnimation, actorSays
local take, has, done, wait = pickupItem, hasItem, actiondone, waitSignal

---@param verb string
---@param noun string
return function(verb, noun)
  if verb == "pickup" and not has(noun) then
    walk("player", noun)
    wait("arrived_player")
    animate("player", "pickup")
    wait("finishedanimation_player")
    take(noun)
  elseif verb == "walk" or verb == "walkto" or verb == "goto" then
    walk("player", noun)
    wait("arrived_player")
  else
    say("player", verb == "pickup" and "I have that already." or "Nothing happens.")
    wait("finishedspeaking_player")
  end
  done()
end
