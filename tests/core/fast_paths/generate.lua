-- Writes random functions for run.lua, which has the names that they use. Short statements of a few
-- kinds of operand make every sequence of operations come up.
local random = math.random

-- In a form, a word in angle brackets stands for one of that word's forms.
local forms = {
  constant = { "1", "2", "3", "0", "-1", "0.5", "7" },
  variable = { "a", "b", "i", "a", "b", "i", "up", "count" },
  key = { "i", "i", "b", "i + 1", "i - 1", "1", "2", "0", "5", "up", "o.n", "#list", "name" },
  field = { "x", "y", "n" },
  object = { "o", "o", "p", "o.next", "shared", "world", "grid[i]" },
  list = { "list", "list", "o.list", "items", "grid[i]" },
  place = { "<variable>", "<object>.<field>", "<object>.<field>", "<list>[<key>]", "<list>[<key>]" },
  operator = { "+", "+", "+", "-", "-", "*", "*", "*", "/", "%" },
  simple = { "<variable>", "<variable>", "<place>", "<place>", "<place>", "<constant>", "<constant>", "#<list>" },
  number = {
    "<simple>", "<simple>", "<simple>", "<simple> <operator> <simple>", "<simple> <operator> <simple>",
    "<simple> <operator> <simple> <operator> <simple>", "(<number>) <operator> <simple>",
    "<simple> <operator> (<number>)", "<call>", "<rare>",
  },
  rare = { "- <simple>", "<simple> ^ <simple>", "(<test> and <simple> or <simple>)", "#(<simple> .. name)" },
  argument = { "a", "b", "i", "<constant>", "<simple>", "list[1]", "<simple> <operator> <constant>" },
  arguments = { "", "<argument>", "<argument>", "<argument>, <argument>", "<argument>, <argument>, <argument>" },
  call = {
    "sum(<arguments>)", "global_sum(<arguments>)", "<object>:get(<arguments>)", "<object>:get(<arguments>)",
    "o.get(o, <argument>)", "callable(<arguments>)", "<builtin>(<argument>, <argument>)", "sum(pair(<arguments>))",
    "math.sqrt(<argument>)", "sum(<call>)", "select('#', <call>)", "name:byte(<argument>)",
  },
  builtin = { "math.floor", "math.abs", "math.min", "math.max", "bit.band", "bit.bxor", "bit.rshift", "assert" },
  relation = { "<", "<=", ">", ">=", "==", "~=" },
  any = { "<simple>", "<simple>", "<object>", "o.flag", "o.name", "name", "grid[9]", "flags[i]", "flags[2]", "o.list[i]" },
  literal = { "nil", "nil", "true", "false", "'x'", "'x'", "<constant>", "<any>", "<any>" },
  test = {
    "<number> <relation> <simple>", "<simple> <relation> <number>", "<any>", "not <any>", "<any> == <literal>",
    "<any> ~= <literal>", "name <relation> 'x'", "'xy' <relation> name", "name <relation> o.name", "<test> and <test>",
    "rawequal(<any>, <any>)",
    "<object>.<field> <relation> <simple>", "o.x <relation> p.y", "a <relation> list[i + 1]", "a * 2 <relation> b",
  },
  assignment = {
    "<place> = <number>", "<place> = <number>", "<place> = <simple>", "<place> = <constant>", "a = <number>",
    "o.x = o.x <operator> <number>", "up = up <operator> <simple>", "<place>, <place> = <simple>, <simple>",
  },
  change = {
    "<object>.<field> = nil", "<list>[<key>] = nil", "o.flag = <literal>", "list[#list + 1] = <simple>",
    "o.next = { x = <simple>, y = 2, n = 1, get = sum }", "grid[i] = { <simple>, <simple>, x = 1, y = 2, n = 3 }",
    "o.list = { <simple>, <any>, <results> }", "note(#{ <any>, <results> }, #{ <results> })",
    "classes[i].get = <method>", "<object>.get = <method>", "classes[i].__index = <object>",
    "classes[i].__newindex = <method>", "setmetatable(<object>, classes[i])", "collectgarbage('step')",
    "rawset(<object>, name, <literal>)", "rawset(<object>, 'x', <simple>)", "rawset(classes[i], '__index', <object>)",
  },
  results = { "<call>", "note()", "pair(<arguments>)", "unpack(flags, 2, 2)" },
  method = { "nil", "sum", "pair", "function() return a end" },
  statement = {
    "<assignment>", "<assignment>", "<assignment>", "<call>", "<change>", "do local c = <number> note(c) end",
    "if <test> then <statement> end", "if <test> then <statement> else <statement> end",
    "if <test> then <exit> end", "for i = 1, 3 do <statement> end", "for i = 1, 2 do <assignment> <statement> end",
    "for i = 3, 1, -1 do <assignment> end", "for i = 1, #flags do <assignment> end",
    "do local k = 0 while k < 2 do k = k + 1 <assignment> end end",
    "do local k = 0 while k < 2 do <statement> k = k + 1 end end", "for _, b in ipairs(flags) do <assignment> end",
  },
  exit = { "return", "return <number>", "return <number>", "return <call>", "return <any>, <simple>" },
  body = { "<statement>\n<exit>", "<statement>\n<statement>\n<exit>", "<statement>\n<statement>\n<assignment>" },
}

local function expand(word)
  local choices = forms[word]
  return (choices[random(#choices)]:gsub("<(%a+)>", expand))
end

return function(seed, count)
  math.randomseed(seed)
  local sources = {}
  for index = 1, count do sources[index] = expand("body") end
  return sources
end
