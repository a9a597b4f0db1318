-- 0 and -0 in one function are two constants, whichever comes first.
assert(loadstring("local a, b = 0, -0 return 1 / a > 1 / b")())
assert(loadstring("local b, a = -0, 0 return 1 / a > 1 / b")())
assert(loadstring("local a, b = 0 * -1, 1e999 - 1e999 return 1 / a < 0 and b ~= b")())
print("ok")
