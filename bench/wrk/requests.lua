-- The benchmark's requests, and what their answers hold. Every script takes the same arguments:
--   1. how many jobs to do
--   2. the first delivery's number
--   3. a delivery, with NUMBER in place of that
--   4. a claim
--   5. a completion, with TODO_ID and LEASE_TOKEN in place of those

local requests = {}
local next_number, before_number, after_number, claim, completion_head, completion_body

-- Returns how many jobs to do.
function requests.read(arguments)
  next_number = tonumber(arguments[2])
  before_number, after_number = arguments[3]:match("^(.-)NUMBER(.*)$")
  claim = arguments[4]
  completion_head, completion_body = arguments[5]:match("^(.-\r\n\r\n)(.*)$")
  return tonumber(arguments[1])
end

function requests.delivery()
  local number = next_number
  next_number = number + 1
  return before_number .. number .. after_number
end

function requests.claim()
  return claim
end

function requests.completion(todo_id, lease_token)
  local body = completion_body:gsub("TODO_ID", todo_id):gsub("LEASE_TOKEN", lease_token)
  local head = completion_head:gsub("content%-length: %d+", "content-length: " .. #body)
  return head .. body
end

-- A connection of wrk cannot rest, so one that has nothing to do asks for wrk's own URL, the health check.
function requests.nothing()
  return wrk.format()
end

-- Reads a field out of a verb's result, in whose text quotes are escaped.
function requests.field(answer, name)
  local _, before = answer:find('\\"' .. name .. '\\":\\"', 1, true)
  return before and answer:match("^[^\\]*", before + 1)
end

-- Prints a line for each job, and ends wrk, which would otherwise wait out its duration.
function requests.finish(results)
  print("job " .. table.concat(results, "\njob "))
  os.exit(0)
end

return requests
