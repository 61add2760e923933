-- Removes a bounded number of lapsed places and passes: at the front, where they block others, and further on in turn.
-- Reply  { <places removed>, <places and passes left> }

local STEP, KEEP_LAPSED_PASSES_MS = 500, 10000

local function tidyFrom(rank)
  local entries = redis.call('ZRANGE', places, rank, rank + STEP - 1, 'WITHSCORES')
  local lapsed = {}
  for i = 1, #entries, 2 do
    if hasLapsed(entries[i + 1]) then lapsed[#lapsed + 1] = entries[i] end
  end
  if #lapsed > 0 then redis.call('ZREM', places, unpack(lapsed)) end
  return #lapsed
end

local removed = tidyFrom(0)
local size = redis.call('ZCARD', places)
if size > STEP then
  local cursor = tonumber(redis.call('HGET', state, 'cursor')) or 0
  if cursor >= size then cursor = 0 end
  local further = tidyFrom(cursor)
  redis.call('HSET', state, 'cursor', cursor + STEP - further)
  removed = removed + further
end

local old = redis.call('ZCOUNT', passes, '-inf', now - KEEP_LAPSED_PASSES_MS)
if old > 0 then redis.call('ZREMRANGEBYRANK', passes, 0, math.min(old, 10 * STEP) - 1) end
return { removed, redis.call('ZCARD', places) + redis.call('ZCARD', passes) }
