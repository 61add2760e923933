-- Part of ask: how many buyers a sale may admit, and what their passes open.

-- For this long there is one pass for each free unit, so that the front of the line need not be fast.
local HEAD_START_MS = 2000
-- Over this long the number then grows to passesPerUnit.
local WIDENING_MS = 5000
-- A pass that has not bought by then stops counting, whether its holder left or was refused.
local IDLE_MS = 10000
local MOST_EXCEPTIONS = 32
-- No buyer is in the line of a sale that nobody has asked for in this long.
local DESERTED_MS = 40000

local function passesAllowed(sale, counted, passesPerUnit)
  if counted < sale.free then return sale.free end
  local progress = math.max(0, math.min(1, (time - sale.headStartAt - HEAD_START_MS) / WIDENING_MS))
  return math.ceil(sale.free * passesPerUnit ^ progress)
end

-- The campaign's other sales that have too few units for their lines, each with the last turn that would get one.
local function contestedSales(ownId)
  local contested, records = {}, redis.call('HGETALL', salesKey)
  local isEarly = string.sub(ownId, 1, 6) == 'early-'
  for i = 1, #records, 2 do
    local saleId, sale = records[i], cjson.decode(records[i + 1])
    -- Those who wait for a later start are not ahead of a buyer with early access.
    local isRival = tagOf(saleId) ~= tagOf(ownId) and not (isEarly and sale.startsAt > now)
    if isRival and time - sale.seenAt < DESERTED_MS and redis.call('EXISTS', lineKey(saleId)) == 1 then
      local spare = sale.free - countPasses(saleId)
      local lastTurn = spare <= 0 and -1 or turnAtRank(lineKey(saleId), spare - 1)
      if lastTurn then
        contested[#contested + 1] = { tag = tagOf(saleId), round = sale.round, lastTurn = lastTurn }
      end
    end
  end
  return contested
end

-- Without these, a buyer could ask for a size that nobody wants, and order the one that others are waiting for.
local function exceptionsFor(contested, round, turn)
  if #contested > MOST_EXCEPTIONS then return '*' end
  local tags = {}
  for _, other in ipairs(contested) do
    if other.round ~= round or turn > other.lastTurn then tags[#tags + 1] = other.tag end
  end
  return table.concat(tags, ' ')
end

-- A buyer with a cart earns one sale after another with the same turn. The new pass keeps what the former one opened,
-- or under contention no pass would ever open them all.
local function exceptionsAfter(former, except, saleId)
  if former.except == '*' and except == '*' then return except end
  local from = except == '*' and former.except or except
  local tags = {}
  for tag in string.gmatch(from, '%S+') do
    local wasOpen = tag == tagOf(former.saleId) or former.except ~= '*' and not string.find(former.except, tag, 1, true)
    if not wasOpen and tag ~= tagOf(saleId) then tags[#tags + 1] = tag end
  end
  return table.concat(tags, ' ')
end
