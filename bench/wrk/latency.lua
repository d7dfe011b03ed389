-- On two connections, prints the milliseconds from sending each delivery until a waiting claim holds its todo.
local ffi = require("ffi")
local requests = require("bench.wrk.requests")

ffi.cdef([[
  struct timespec { long seconds; long nanoseconds; };
  int clock_gettime(int clock, struct timespec *time);
]])
local CLOCK_MONOTONIC = 1

local function now_ms()
  local time = ffi.new("struct timespec")
  ffi.C.clock_gettime(CLOCK_MONOTONIC, time)
  return tonumber(time.seconds) * 1e3 + tonumber(time.nanoseconds) / 1e6
end

local jobs, sent_at, completion
local samples = {}
-- wrk only checks the first request, and does not send it.
local step = "check"

function init(arguments)
  jobs = requests.read(arguments)
end

-- The milliseconds before each request. In these the claim begins to wait.
function delay()
  return 20
end

function request()
  if step == "check" then
    step = "claim"
  elseif step == "claim" then
    step = "pause"
    return requests.claim()
  elseif step == "pause" then
    step = "deliver"
  elseif step == "deliver" then
    step = "wait"
    sent_at = now_ms()
    return requests.delivery()
  elseif step == "complete" then
    step = "wait"
    return completion
  end
  return requests.nothing()
end

function response(status, _, answer)
  local answered_at = now_ms()
  assert(status < 300, answer)
  local lease_token = requests.field(answer, "lease_token")
  if lease_token then
    table.insert(samples, answered_at - sent_at)
    completion = requests.completion(requests.field(answer, "id"), lease_token)
    step = "complete"
  elseif requests.field(answer, "state") == "done" then
    if #samples == jobs then
      requests.finish(samples)
    end
    step = "claim"
  end
end
