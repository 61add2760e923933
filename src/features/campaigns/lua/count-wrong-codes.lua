-- Adds wrong codes to each buyer's set. A set expires a fixed time after its first code.
-- KEYS       a set for each buyer
-- ARGV[1]    how long a set is kept, in milliseconds
-- ARGV[2..]  for each set, a hash of the wrong code
-- Reply      for each set, { <its size>, <milliseconds until it expires> }

local counts = {}
for i, key in ipairs(KEYS) do
  redis.call('SADD', key, ARGV[i + 1])
  if redis.call('PTTL', key) < 0 then redis.call('PEXPIRE', key, ARGV[1]) end
  counts[i] = { redis.call('SCARD', key), redis.call('PTTL', key) }
end
return counts
