-- Serves buyers who ask for a pass: each gets it, or keeps or takes a place.
-- ARGV[2]    how many passes may be out
-- ARGV[3]    when that was read from MySQL. A pass that was used since still counts, as its unit does.
-- ARGV[4]    when the sale starts
-- ARGV[5]    how long a pass lasts, in milliseconds
-- ARGV[6]    seconds that a place is kept beyond its Retry-After
-- ARGV[7..]  for each buyer: a name, a lot below 2^32, and 1 if the buyer may join
-- Reply      for each buyer one of
--              { 'pass', <lapses at> }
--              { 'wait', <position>, <seconds until the next asking> }
--              { 'stranger' }  has no place, and may not join

local LOTS, LONGEST_WAIT, PLACES_A_SECOND = 2 ^ 32, 30, 500
local startsAt, passMs, graceSeconds = tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6])
local started = now >= startsAt
local free = started and ARGV[2] - redis.call('ZCOUNT', passes, '(' .. ARGV[3], '+inf') or 0

local function keepPlace(buyer, turn, seconds)
  local lapses = (nowSecond + seconds + graceSeconds) % CYCLE
  redis.call('ZADD', places, string.format('%.0f', turn * CYCLE + lapses), buyer)
end

local function waitFor(rank)
  return math.min(LONGEST_WAIT, 1 + math.floor(rank / PLACES_A_SECOND))
end

local function ask(buyer, lot, mayJoin)
  local passLapses = tonumber(redis.call('ZSCORE', passes, buyer))
  if passLapses and passLapses > now then return { 'pass', passLapses } end

  local score = tonumber(redis.call('ZSCORE', places, buyer))
  local turn
  if score and not hasLapsed(score) then
    turn = math.floor(score / CYCLE)
  elseif mayJoin == '1' then
    -- The shuffle: an early buyer's turn is their lot, so the start itself costs nothing.
    turn = started and LOTS + redis.call('HINCRBY', state, 'arrivals', 1) or tonumber(lot)
    keepPlace(buyer, turn, 0)
  else
    return { 'stranger' }
  end

  if not started then
    -- The draw stays secret, or a bot would try names until one stood at the front.
    local crowd = redis.call('ZCARD', places)
    local seconds = math.min(LONGEST_WAIT, math.ceil((startsAt - now) / 1000) + now % waitFor(crowd))
    keepPlace(buyer, turn, seconds)
    return { 'wait', crowd, seconds }
  end

  local rank = redis.call('ZRANK', places, buyer)
  if rank < free then
    free = free - 1
    redis.call('ZREM', places, buyer)
    redis.call('ZADD', passes, string.format('%.0f', now + passMs), buyer)
    return { 'pass', now + passMs }
  end
  local seconds = waitFor(rank - math.max(free, 0))
  keepPlace(buyer, turn, seconds)
  return { 'wait', rank + 1, seconds }
end

local answers = {}
for i = 7, #ARGV, 3 do
  answers[#answers + 1] = ask(unpack(ARGV, i, i + 2))
end
-- Tidying empties a room bit by bit. This is for one whose instances have all gone.
for _, key in ipairs(KEYS) do
  redis.call('PEXPIRE', key, passMs + 3600000)
end
return answers
