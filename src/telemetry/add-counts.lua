-- Adds one instance's counts to those of all.
-- KEYS       for each count, its hash
-- ARGV[1]    how long a hash is kept, in seconds
-- ARGV[2..]  for each count: field, amount
-- Reply      nothing

for i, key in ipairs(KEYS) do
  redis.call('HINCRBY', key, ARGV[2 * i], ARGV[2 * i + 1])
  redis.call('EXPIRE', key, ARGV[1])
end
