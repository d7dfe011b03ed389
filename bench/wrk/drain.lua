-- Claims and completes todos, and prints their ids.
-- A script cannot tell wrk's connections apart, so whichever is free next completes the todo that was last claimed.
local requests = require("bench.wrk.requests")

local jobs
local todo_ids = {}
local completions_to_send = {}
local completed = 0

function init(arguments)
  jobs = requests.read(arguments)
end

function request()
  return table.remove(completions_to_send) or requests.claim()
end

function response(status, _, answer)
  local success = '"isError":false}}'
  assert(status == 200 and answer:sub(-#success) == success, answer)
  local lease_token = requests.field(answer, "lease_token")
  if lease_token then
    local todo_id = requests.field(answer, "id")
    table.insert(todo_ids, todo_id)
    table.insert(completions_to_send, requests.completion(todo_id, lease_token))
  elseif requests.field(answer, "state") == "done" then
    completed = completed + 1
  end
  if completed == jobs then
    requests.finish(todo_ids)
  end
end
