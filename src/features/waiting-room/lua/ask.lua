-- Serves buyers who ask for a pass to one sale: each gets it, or keeps or takes a place.
-- ARGV[2..6]   the sale: its id, version, free units, start, and 1 if it is paused
-- ARGV[7]      MySQL's clock, when that was read
-- ARGV[8]      passesPerUnit
-- ARGV[9]      how long a pass lasts, in milliseconds
-- ARGV[10..]   for each buyer: a name, 1 if the buyer may join, and the issuedAt of a pass that does not open this sale
-- Reply        for each buyer one of
--                { 'admitted', <issued at>, <lapses at>, <sale id>, <except>,
--                  <the sale's start, as last read by any instance>, <1 if the pass has bought> }
--                { 'holder', … }  the same, for an earlier pass. Only MySQL knows whether it is spent.
--                { 'wait', <position>, <seconds until the next request> }
--                { 'not_joined' }  has no place, and may not join

local PLACES_PER_SECOND = 500
-- After the start a unit can come back at any moment, and even the last in line must learn of it within 15 s.
local LONGEST_WAIT, LONGEST_WAIT_BEFORE_START = 10, 30
-- When a free unit has admitted nobody for this long, those ahead have had their chance, and whoever asks is admitted.
local STALL_MS = 13000
local LONGEST_LINE = 100000

local saleId, readAt, passesPerUnit, passMs = ARGV[2], tonumber(ARGV[7]), tonumber(ARGV[8]), tonumber(ARGV[9])

advanceClock()
local sale = readSale(saleId)
  or { version = -1, free = 0, formerRounds = {}, opensAt = time, headStartAt = time, stalledSince = time }
if observeUnits(saleId, sale, tonumber(ARGV[3]), tonumber(ARGV[4])) then
  sale.startsAt, sale.paused = tonumber(ARGV[5]), ARGV[6] == '1'
end
local started = now >= sale.startsAt
local open = started and not sale.paused and sale.free > 0
chooseRound(sale, started)
if started then
  sale.opensAt = math.min(sale.opensAt, time)
  sale.stalledSince = open and math.max(math.min(sale.stalledSince, time), resumedAt) or time
else
  sale.opensAt = time + sale.startsAt - now
  sale.stalledSince = sale.opensAt
end

local line = openLine(saleId, math.min(LONGEST_LINE, LONGEST_WAIT * PLACES_PER_SECOND + sale.free * passesPerUnit))
local counted, contested = countPasses(saleId), nil

local function describe(kind, pass)
  return { kind, pass.issuedAt, pass.lapsesAt, pass.saleId, pass.except, sale.startsAt, pass.hasBought and 1 or 0 }
end

-- A pass that takes the place of one with the same turn keeps its date, so that the same orders spend it.
local function dateOf(turn, former)
  -- MySQL's clock has shown each of these, whereas `now` may run ahead of it.
  local issuedAt = math.max(readAt, mysqlTime)
  if former and former.turn == turn then issuedAt = math.min(issuedAt, former.issuedAt) end
  return math.max(issuedAt, sale.startsAt)
end

local function admit(buyer, turn)
  if counted < sale.free then sale.headStartAt = time else sale.widened = true end
  counted, sale.stalledSince = counted + 1, time
  contested = contested or contestedSales(saleId)
  local former, except = readPass(buyer), exceptionsFor(contested, sale.round, turn)
  if former and former.turn == turn then except = exceptionsAfter(former, except, saleId) end
  local pass = {
    issuedAt = dateOf(turn, former),
    lapsesAt = now + passMs,
    validUntil = time + passMs,
    saleId = saleId,
    round = sale.round,
    turn = turn,
    except = except,
  }
  savePass(buyer, pass)
  leaveRoom(buyer, sale)
  line.leave(buyer)
  redis.call('ZREM', usedKey, buyer)
  redis.call('ZADD', unusedKey, pass.validUntil, buyer)
  redis.call('ZADD', countedKey(saleId), time + math.min(IDLE_MS, passMs), buyer)
  return describe('admitted', pass)
end

local function waitForStart(buyer, turn, ahead)
  -- The front must be back at the start for its head start. The far end returns spread out, by its lots.
  local delay = math.floor(ahead / PLACES_PER_SECOND)
  if delay >= LONGEST_WAIT then delay = turn % LONGEST_WAIT end
  local seconds = math.min(LONGEST_WAIT_BEFORE_START, math.ceil((sale.startsAt - now) / 1000) + delay)
  line.expect(buyer, turn, seconds)
  -- The position stays secret, or a bot would try names until one stood at the front.
  return { 'wait', redis.call('ZCARD', placesKey(sale.round)), seconds }
end

local function serve(buyer, turn)
  local ahead = line.enter(buyer, turn)
  local vacancies = open and math.max(0, passesAllowed(sale, counted, passesPerUnit) - counted) or 0
  local untilStall = sale.stalledSince + STALL_MS - time
  if open and (ahead < vacancies or untilStall <= 0) then return admit(buyer, turn) end

  keepPlace(buyer, sale, turn)
  if not started then return waitForStart(buyer, turn, ahead) end
  local usualWait = math.min(LONGEST_WAIT, 1 + math.floor((ahead - vacancies) / PLACES_PER_SECOND))
  local seconds = math.min(usualWait, math.ceil(untilStall / 1000))
  line.expect(buyer, turn, seconds)
  return { 'wait', redis.call('ZRANK', placesKey(sale.round), buyer) + 1, seconds }
end

local function ask(buyer, mayJoin, unfitPass)
  local pass = readPass(buyer)
  if pass and pass.issuedAt ~= tonumber(unfitPass) then
    -- The time that an outage took from a pass is given back.
    if pass.lapsesAt <= now then
      pass.lapsesAt = now + pass.validUntil - time
      savePass(buyer, pass)
    end
    return describe('holder', pass)
  end

  local turn = keptTurn(buyer, sale)
    or (pass and pass.round == sale.round and pass.turn)
    or inheritedTurn(buyer, sale, started)
  if not (turn or pass or mayJoin == '1') then return { 'not_joined' } end
  return serve(buyer, turn or newTurn(buyer, sale, started))
end

local answers = {}
for i = 10, #ARGV, 3 do
  answers[#answers + 1] = ask(unpack(ARGV, i, i + 2))
end
line.trim()
saveSale(saleId, sale)
keepKeys(room, roundsKey, salesKey, passesKey, unusedKey, placesKey(sale.round), lineKey(saleId), countedKey(saleId))
return answers
