-- An order function that decides values as late as it can, to spoil every pivot,
-- still gets about n log n comparisons.
local size, undecided = 4000, math.huge
local list, values, decided, candidate, comparisons = {}, {}, 0, nil, 0
for i = 1, size do list[i], values[i] = i, undecided end
table.sort(list, function(a, b)
  comparisons = comparisons + 1
  if values[a] == undecided and values[b] == undecided then
    decided = decided + 1
    values[a == candidate and a or b] = decided
  end
  if values[a] == undecided then candidate = a elseif values[b] == undecided then candidate = b end
  return values[a] < values[b]
end)
assert(comparisons < size * 100, comparisons .. " comparisons")
for i = 2, size do assert(values[list[i - 1]] <= values[list[i]]) end
table.sort(values)
for i = 2, size do assert(values[i - 1] <= values[i]) end
print("ok")
