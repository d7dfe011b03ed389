-- Sends deliveries, and prints their todos' ids.
local requests = require("bench.wrk.requests")

local jobs
local requests_made = 0
local todo_ids = {}

function init(arguments)
  jobs = requests.read(arguments)
end

function request()
  requests_made = requests_made + 1
  -- wrk only checks the first request, and does not send it.
  if requests_made == 1 or requests_made > jobs + 1 then
    return requests.nothing()
  end
  return requests.delivery()
end

function response(status, _, answer)
  assert(status < 300, answer)
  local todo_id = answer:match('"id":"(.-)"')
  if todo_id then
    table.insert(todo_ids, todo_id)
  end
  if #todo_ids == jobs then
    requests.finish(todo_ids)
  end
end
