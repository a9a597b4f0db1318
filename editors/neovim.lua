-- Settings for Neovim with nvim-dap. Copy them into your configuration, or load this file with `dofile`.
-- luacheck: read globals vim

local dap = require("dap")

--- Reads what a game of the same user has written for its clients.
---@param port integer
---@return string
local function read_secret(port)
  local path = vim.fn.expand("~/.lua-safe/debugger-") .. port
  assert(vim.fn.filereadable(path) == 1, "no game of this user listens on port " .. port)
  return vim.fn.readfile(path)[1]
end

---@param use fun(adapter: table)
---@param config { request: string, port: integer?, secret: string?, command: string?, options: string[]? }
dap.adapters["lua-safe"] = function(use, config)
  if config.request == "attach" then
    config.secret = config.secret or read_secret(config.port)
    use({ type = "server", host = "127.0.0.1", port = config.port })
  else
    local args = vim.list_extend({ "--dap" }, config.options or {})
    use({ type = "executable", command = config.command or "lua-safe", args = args })
  end
end

dap.configurations.lua = {
  { type = "lua-safe", request = "attach", name = "Attach to the game", port = 4711 },
  { type = "lua-safe", request = "launch", name = "Run this script", program = "${file}", cwd = "${workspaceFolder}" },
}
