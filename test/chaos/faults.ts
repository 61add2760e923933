import { Redis } from 'ioredis';
import pTimeout from 'p-timeout';
import { TRANSITION_COMMIT } from '../failures/helpers.ts';
import { type Aim, type Fault, type FaultProxy, ORDER_COMMIT } from '../support/fault-proxy.ts';
import type { Cluster, ServerName } from './cluster.ts';
import type { InstanceSlot } from './instance-slot.ts';

/** How long a trap waits for the traffic that it is aimed at. */
const AIM_MS = 1000;
const ANY_TRAFFIC: RegExp[] = [];
const VERBS = { cut: 'cut', stall: 'stall', swallow: 'silence' };

export interface FaultKind {
  name: string;
  /** Its share of the deck, which is dealt to the end before it is used again, so rare kinds do come. */
  cards: number;
  /** What it takes hold of. A victim suffers one fault at a time. */
  victim(slot: InstanceSlot): object;
  /** Strikes, lasts for `pause`, and heals. Resolves to whether it struck. */
  strike(slot: InstanceSlot, pause: () => Promise<unknown>): Promise<boolean>;
}

export function shortFaults(cluster: Cluster): FaultKind[] {
  const toMysql = (slot: InstanceSlot) => slot.proxies.MySQL;
  const toRedis = (slot: InstanceSlot) => slot.proxies.Redis;
  const { brokerProxy } = cluster;
  return [
    onInstance('kill -9 an instance', 7, (slot) => slot.kill().then(() => slot.start())),
    onInstance('SIGTERM an instance', 4, (slot) => slot.terminate().then(() => slot.start())),
    onInstance('freeze an instance', 22, (slot, pause) => slot.freezeDuring(pause)),
    ...onServer(cluster, 'MySQL', { kill: 1, freeze: 3 }),
    ...onServer(cluster, 'Redis', { kill: 3, freeze: 3 }),
    { name: 'empty Redis', cards: 24, victim: () => cluster.servers.Redis, strike: () => emptyRedis(cluster) },
    ...onLinks('MySQL', toMysql, { cut: 20, stall: 16, swallow: 3 }),
    ...onLinks('Redis', toRedis, { cut: 20, stall: 16, swallow: 5 }),
    onOneLink('drop a COMMIT', 14, toMysql, { at: ORDER_COMMIT, on: 'request', fault: 'cut' }),
    onOneLink("drop a COMMIT's reply", 20, toMysql, { at: ORDER_COMMIT, on: 'reply', fault: 'cut' }),
    onOneLink('stall a COMMIT', 8, toMysql, { at: ORDER_COMMIT, on: 'request', fault: 'stall' }),
    onOneLink("stall a COMMIT's reply", 8, toMysql, { at: ORDER_COMMIT, on: 'reply', fault: 'stall' }),
    onOneLink("drop a transition's COMMIT", 10, toMysql, { at: TRANSITION_COMMIT, on: 'request', fault: 'cut' }),
    onOneLink("drop the reply to a transition's COMMIT", 14, toMysql, {
      at: TRANSITION_COMMIT,
      on: 'reply',
      fault: 'cut',
    }),
    onOneLink("stall a transition's COMMIT", 8, toMysql, { at: TRANSITION_COMMIT, on: 'request', fault: 'stall' }),
    onOneLink("drop a consumer's reply", 10, toMysql, {
      at: [/UPDATE items/, /\bCOMMIT\b/],
      on: 'reply',
      fault: 'cut',
    }),
    onOneLink("drop a Redis script's reply", 12, toRedis, { at: [/eval/i], on: 'reply', fault: 'cut' }),
    ...(brokerProxy
      ? [
          ...onServer(cluster, 'the broker', { kill: 1, freeze: 3 }),
          ...onLinks('the broker', () => brokerProxy, { cut: 2, stall: 3, swallow: 1 }),
        ]
      : []),
  ];
}

function onInstance(name: string, cards: number, harm: (...args: Parameters<FaultKind['strike']>) => Promise<void>) {
  const strike: FaultKind['strike'] = async (slot, pause) => {
    if (!slot.pool) return false;
    await harm(slot, pause);
    return true;
  };
  return { name, cards, victim: (slot: InstanceSlot) => slot, strike };
}

// A signal to a process that is gone throws, so these cannot miss in silence.
function onServer({ servers }: Cluster, name: ServerName, cards: { kill: number; freeze: number }): FaultKind[] {
  const server = servers[name];
  const victim = () => server;
  const restart = () => server.kill().then(() => server.start());
  return [
    { name: `kill -9 ${name}`, cards: cards.kill, victim, strike: () => restart().then(() => true) },
    {
      name: `freeze ${name}`,
      cards: cards.freeze,
      victim,
      strike: (_, pause) => server.freezeDuring(pause).then(() => true),
    },
  ];
}

/** Breaks all of a proxy's links, at a moment when one of them is carrying a request. */
function onLinks(server: ServerName, proxyOf: (slot: InstanceSlot) => FaultProxy, deck: Record<Fault, number>) {
  return (Object.entries(deck) as [Fault, number][]).map(([fault, cards]) =>
    onOneLink(
      `${VERBS[fault]} the links to ${server}`,
      cards,
      proxyOf,
      { at: ANY_TRAFFIC, on: 'request', fault },
      (proxy) => proxy.breakAll(fault),
    ),
  );
}

function onOneLink(
  name: string,
  cards: number,
  proxyOf: (slot: InstanceSlot) => FaultProxy,
  aim: Aim,
  spread?: (proxy: FaultProxy) => void,
): FaultKind {
  async function strike(slot: InstanceSlot, pause: () => Promise<unknown>) {
    const proxy = proxyOf(slot);
    const link = await pTimeout(proxy.strike(aim), { milliseconds: AIM_MS, message: false });
    if (link) {
      spread?.(proxy);
      await pause();
    }
    proxy.heal();
    return link !== undefined;
  }
  return { name, cards, victim: proxyOf, strike };
}

async function emptyRedis({ settings }: Cluster) {
  const redis = new Redis(settings.REDIS_URL!);
  try {
    const [keys] = await Promise.all([redis.dbsize(), redis.flushall()]);
    return keys > 0;
  } finally {
    redis.disconnect();
  }
}
