-- Shared by the waiting room's scripts: the room's keys, its clock, and the scores of its sorted sets.
-- KEYS[1]  the room of a sale or a campaign: a hash for its clock. The names of its other keys begin with this one.
-- ARGV[1]  now, in milliseconds, as the instance estimates MySQL's clock

local room, now = KEYS[1], tonumber(ARGV[1])

-- A round is everyone who waits for one start time, and is named after that time. Sales that nobody joined before
-- their start share round 0.
local roundsKey = room .. ':rounds'
-- Every buyer of a round, present or away, in order of turn. This gives the positions.
local function placesKey(round) return room .. ':places:' .. round end
-- The first of the buyers who want this sale and keep asking, in order of turn. This decides who is admitted.
local function lineKey(saleId) return room .. ':line:' .. saleId end
-- The passes that count against this sale's units, scored by when each stops counting.
local function countedKey(saleId) return room .. ':counted:' .. saleId end
-- Hashes of JSON: a record for each sale, and one for each buyer who has a pass.
local salesKey, passesKey = room .. ':sales', room .. ':passes'
-- The passes that have not bought, and those that have, scored by when each lapses.
local unusedKey, usedKey = room .. ':unused', room .. ':used'

-- A start for early access counts as one more sale here, with the id 'early-<n>:<the sale's id>'.
-- The end of an id is the tag by which a pass names a sale, so all the starts of one sale have the same tag.
local function tagOf(saleId) return string.sub(saleId, -8) end

-- Tidying empties a room. The keys' expiry is for a room whose instances have all gone, and outlasts the longest pass.
local KEY_LIFETIME_MS = 25 * 3600 * 1000
local function keepKeys(...)
  for _, key in ipairs({ ... }) do redis.call('PEXPIRE', key, KEY_LIFETIME_MS) end
end

-- Everything in a room lapses by `time`, a clock that stops during an outage. Instances that reach both MySQL and Redis
-- call several times a second, so a longer gap is an outage, or a step of MySQL's clock.
local OUTAGE_MS = 3000
local time, resumedAt, mysqlTime
local function advanceClock()
  local stored = redis.call('HMGET', room, 'time', 'calledAt', 'resumedAt', 'mysqlTime')
  time, resumedAt, mysqlTime = tonumber(stored[1]) or now, tonumber(stored[3]) or 0, tonumber(stored[4]) or 0
  local calledAt = tonumber(stored[2]) or now
  if math.abs(now - calledAt) > OUTAGE_MS then
    calledAt, resumedAt, mysqlTime = now, time, math.min(mysqlTime, now)
  elseif now > calledAt then
    calledAt, time = now, time + now - calledAt
  end
  redis.call('HSET', room, 'time', time, 'calledAt', calledAt, 'resumedAt', resumedAt, 'mysqlTime', mysqlTime)
end

-- In the places and the lines, a score is <turn> * 2^20 + <the second at which the entry lapses, modulo 2^20>.
-- One number for both keeps a buyer to a single entry. A turn below LOTS is a lot, and the others count arrivals.
local CYCLE, LOTS = 2 ^ 20, 2 ^ 32

local function scoreOf(turn, seconds)
  return string.format('%.0f', turn * CYCLE + (math.floor(time / 1000) + seconds) % CYCLE)
end

local function turnOf(score) return math.floor(score / CYCLE) end

-- Negative once the entry has lapsed.
local function secondsLeft(score, at)
  return (score - math.floor(at / 1000) + CYCLE / 2) % CYCLE - CYCLE / 2
end

local function turnAtRank(key, rank)
  local score = redis.call('ZRANGE', key, rank, rank, 'WITHSCORES')[2]
  return score and turnOf(score)
end
