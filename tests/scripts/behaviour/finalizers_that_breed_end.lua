-- Finalizers that make more finalizers hold up neither a collection nor the close.
local generations = 0
local function breed()
  getmetatable(newproxy(true)).__gc = function()
    generations = generations + 1
    breed()
    collectgarbage()
  end
end
breed()
for _ = 1, 3 do collectgarbage() end
assert(generations >= 1 and generations < 100)
print("ok")
