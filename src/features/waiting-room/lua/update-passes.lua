-- Records what has become of passes.
-- ARGV[2..4]  a sale: its id, version and free units
-- ARGV[5]     a time that MySQL's clock has reached. Later passes are dated no earlier, so older orders do not spend them.
-- ARGV[6]     'use':   they have bought in that sale, and stop counting
--             'move':  their holders want that sale now, and they count against it instead
--             'spend': they are forgotten, and their holders join the line again
-- ARGV[7..]   for each pass: its buyer's name, and the latest issuedAt that is meant
-- Reply       nothing

if redis.call('EXISTS', room) == 0 then return end
advanceClock()
local saleId, action = ARGV[2], ARGV[6]
redis.call('HSET', room, 'mysqlTime', math.max(mysqlTime, tonumber(ARGV[5])))

-- The sale, and those of its early starts against which one of these passes has counted.
local observed = { [saleId] = true }

local function update(buyer, pass)
  if tagOf(pass.saleId) == tagOf(saleId) then observed[pass.saleId] = true end
  local countsUntil = redis.call('ZSCORE', countedKey(pass.saleId), buyer)
  redis.call('ZREM', countedKey(pass.saleId), buyer)
  if action == 'move' then
    if countsUntil then redis.call('ZADD', countedKey(saleId), countsUntil, buyer) end
    pass.saleId = saleId
    return savePass(buyer, pass)
  end
  -- A holder can wait for another sale with the turn that earned the pass. That turn must not outlive the pass.
  redis.call('ZREM', placesKey(pass.round), buyer)
  redis.call('ZREM', unusedKey, buyer)
  if action == 'use' then
    pass.hasBought = true
    savePass(buyer, pass)
    return redis.call('ZADD', usedKey, pass.validUntil, buyer)
  end
  redis.call('ZREM', usedKey, buyer)
  redis.call('HDEL', passesKey, buyer)
end

for i = 7, #ARGV, 2 do
  local pass = readPass(ARGV[i])
  if pass and pass.issuedAt <= tonumber(ARGV[i + 1]) then update(ARGV[i], pass) end
end

-- A pass and the unit that it bought leave the count in one step, so an instance's older reading admits nobody for it.
for id in pairs(observed) do
  local sale = readSale(id)
  if sale and observeUnits(id, sale, tonumber(ARGV[3]), tonumber(ARGV[4])) then saveSale(id, sale) end
end
keepKeys(usedKey, countedKey(saleId))
