-- Numbers keep their point in any locale that is installed, and patterns go on working.
for _, locale in ipairs({ "C.UTF-8", "de_DE.UTF-8", "pt_BR", "C" }) do
  if os.setlocale(locale) then
    assert(tonumber("1.5") == 1.5 and ("%.1f"):format(1.5) == "1.5" and loadstring("return 1.5")() == 1.5)
    assert(("  some_longer_word12 "):match("%A*(%l+)_([%w_]+)") == "some" and ("aB"):upper() == "AB")
  end
end
assert(os.setlocale() == "C")
print("ok")
