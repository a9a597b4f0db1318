-- Uses the host's API correctly: LuaLS must find nothing.
local count = world.drop_loot({ { name = "chest", contents = { { name = "rope", count = 2 } } } }, { 1, 2 }, "red")
world.drop_loot({}, { count, count })

local scores, page = world.scores(world.GRAVITY)
print(scores.ann[1], page.items[1] == "blue", world.TITLE:upper())

world.draw({ type = "Circle", radius = 2 }, { type = "Size", 3, 4 }, "Dot")
print(math.clamp(math.floor(2.5), 0, 1), net["send-raw"]("bytes"):len(), wait(1))

local guard, thief = Npc(Point()), Npc:new(Point(1) + Point(Point.DIMENSIONS))
guard:move(2 * thief.position)
guard:move(guard.position.x)
guard:follow(thief)
guard.mood = "bored"
world.drop_loot({}, { 1, 2 }, guard.team)
print(Point.parse("1"), thief:is_alive())
thief:delete()

for position, code in utf8.codes("\u{48}\x69\z  !") do
  if bit.band(code, 1) == 0 then goto continue end
  print(position, utf8.char(code), bit.tohex(code, 2), utf8.len(utf8.charpattern))
  ::continue::
end
