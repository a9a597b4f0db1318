-- A character that cannot be code is named, with its line, in UTF-8 or Windows-1252.
local named = {
  ["\226\128\156"] = "U+201C (left double curly quote)", ["\147"] = "U+201C (left double curly quote)",
  ["\226\128\153"] = "U+2019 (right single curly quote)", ["\194\160"] = "U+00A0 (no-break space)",
  ["\160"] = "U+00A0 (no-break space)", ["\233"] = "U+00E9 (not ASCII)", ["\240\159\152\128"] = "U+1F600 (not ASCII)",
}
for bytes, name in pairs(named) do
  for _, rest in ipairs({ "", "text" }) do
    local _, message = loadstring("local a\nlocal b = a" .. bytes .. rest, "=pasted")
    assert(message == "pasted:2: unexpected symbol " .. name .. " near '" .. bytes .. "'", message)
  end
  assert(loadstring("return '" .. bytes .. "' -- " .. bytes)() == bytes)
end
print("ok")
