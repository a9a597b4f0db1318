-- Counts the aliens that go down between two hits on the ship. It may hear of hits, and write the banner.
local streak = 0

world:listen("Hit", "tally", function(_, hit)
  streak = hit.side == "Space" and streak + 1 or 0
  world.Banner = streak > 1 and streak .. " in a row!" or ""
end)
