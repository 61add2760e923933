-- Shared by the waiting room's scripts.
-- KEYS[1]  the places. A score is <turn> * 2^20 + <the second at which the place lapses, modulo 2^20>:
--          one number for both keeps a buyer to a single entry.
-- KEYS[2]  the passes that are out, scored by the millisecond at which each lapses or was used
-- KEYS[3]  a hash: `arrivals` since the start, and the rank at which tidying goes on
-- ARGV[1]  now, in milliseconds on MySQL's clock

local places, passes, state = KEYS[1], KEYS[2], KEYS[3]
local now = tonumber(ARGV[1])
local nowSecond = math.floor(now / 1000)
local CYCLE = 2 ^ 20

local function hasLapsed(score)
  return (tonumber(score) - nowSecond) % CYCLE > CYCLE / 2
end
