local distance = require "distance"

print(distance.edits("kitten", "sitting"), distance.edits("", "lua"), distance.edits("same", "same"))
print(pcall(distance.edits, "one"))
