-- A chunk that is named by its text is not cut inside a UTF-8 character.
local euro = "\226\130\172"
for shift = 0, 2 do
  local padding = ("x"):rep(shift)
  local _, message = pcall(loadstring("error('')", padding .. euro:rep(40) .. padding))
  assert(#message < 70 and message:find(euro) and not message:gsub(euro, ""):find("[\128-\255]"), message)
end
print("ok")
