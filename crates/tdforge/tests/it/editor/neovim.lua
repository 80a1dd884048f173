-- Run by neovim.rs on examples/wren/Instructions.td. It saves nothing.

local patience = 120000

local function wait(what, is_done)
  assert(vim.wait(patience, is_done, 20), "no " .. what)
end

-- Asks about the first place that has `text`, `skip` characters into it.
local function ask(method, text, skip, params)
  local line, column = unpack(vim.fn.searchpos("\\V" .. text, "cnw"))
  params = params or {}
  params.textDocument = { uri = vim.uri_from_bufnr(0) }
  params.position = { line = line - 1, character = column - 1 + skip }
  local _, response = next(assert(vim.lsp.buf_request_sync(0, "textDocument/" .. method, params, patience)))
  return assert(response.result, method .. " failed")
end

local function append(line)
  vim.api.nvim_buf_set_lines(0, -1, -1, false, { line })
end

local function run()
  local command, is_attached = { vim.env.TDFORGE, "lsp" }, false
  local function on_attach()
    is_attached = true
  end
  if vim.lsp.config then
    vim.lsp.config("tdforge", { cmd = command, filetypes = { "tablegen" }, on_attach = on_attach })
    vim.lsp.enable("tdforge")
    vim.bo.filetype = "tablegen"
  else
    vim.lsp.buf_attach_client(0, vim.lsp.start_client({ cmd = command, on_attach = on_attach }))
  end
  wait("server", function() return is_attached end)

  assert(ask("definition", "RegisterForm<0x30", 1)[1].uri:find("Formats.td", 1, true))
  assert(ask("hover", "def MUL ", 5).contents.value:find("| 00110000 |", 1, true))

  append('/* é😀 */ def  NOT : RegisterFrom<0x32,"not">;')
  wait("error", function() return #vim.diagnostic.get(0) == 1 end)
  local error = vim.diagnostic.get(0)[1]
  assert(vim.fn.getline("$"):sub(error.col + 1, error.end_col) == "RegisterFrom")
  local here = { line = error.lnum, character = 0 }
  local fix = ask("codeAction", "NOT", 0, { range = { start = here, ["end"] = here }, context = { diagnostics = {} } })[1]
  vim.lsp.util.apply_workspace_edit(fix.edit, "utf-16")
  wait("end to the error", function() return #vim.diagnostic.get(0) == 0 end)

  vim.lsp.util.apply_text_edits(ask("formatting", "NOT", 0), vim.api.nvim_get_current_buf(), "utf-16")
  assert(vim.fn.getline("$") == '/* é😀 */ def NOT : RegisterForm<0x32, "not">;')
  vim.lsp.util.apply_workspace_edit(ask("rename", "Arithmetic<0", 0, { newName = "Alu" }), "utf-16")
  assert(vim.fn.search("^multiclass Alu<", "nw") > 0 and vim.fn.search("Arithmetic", "nw") == 0)

  append('let Predicates = [HasMul] in def MULH : RegisterForm<0x33, "mulh">, Requires<[HasWide]>;')
  wait("finding", function() return (vim.diagnostic.get(0)[1] or {}).code == "discarded-requires" end)
  append("def X : JumpFo")
  assert(ask("completion", "X : JumpFo", 10).items[1].label == "JumpForm")
end

local passed, why = xpcall(run, debug.traceback)
io.stdout:write(passed and "all passed" or why, "\n")
vim.cmd("qall!")
