import pTimeout from 'p-timeout';
import type { Broker, CheckBack } from '../../infra/broker/broker.ts';
import { createBroker, createEventPublisher } from '../../infra/broker/create-broker.ts';
import { eventTopicOf, topicOf } from '../../infra/broker/names.ts';
import type { Settings } from '../../infra/settings.ts';
import { SetupError } from '../../infra/setup-error.ts';
import type { Finding } from './finding.ts';
import { finding } from './finding.ts';

const CONNECT_MS = 15_000;
/** The broker asks any producer of the topic, so with this many some checks come here and not to an instance. */
const HALF_MESSAGES = 20;
const PROBE = 'doctor';

/** No call tells the interval, so this leaves half messages open until the broker asks about one. */
async function timeCheckBack(broker: Broker, checkedBack: Promise<void>, sweepSeconds: number): Promise<Finding> {
  const began = performance.now();
  const halves = [];
  for (let sent = 0; sent < HALF_MESSAGES; sent++) halves.push(await broker.sendHalf(PROBE));
  const seconds = await pTimeout(
    checkedBack.then(() => Math.ceil((performance.now() - began) / 1000)),
    { milliseconds: Math.min(sweepSeconds, 120) * 1000, message: false },
  );
  await Promise.allSettled(halves.map((half) => half.rollback()));
  if (seconds !== undefined) return finding('broker.check_back', `It checked back after ${seconds} s.`);
  return finding('broker.check_back', `It did not check back within SWEEP_AFTER_SECONDS, ${sweepSeconds}.`, [
    'warning',
    'After a crash the sweeper does its work. Lower transactionCheckInterval in broker.conf, or raise SWEEP_AFTER_SECONDS.',
  ]);
}

export async function* checkBroker({
  BROKER_URL,
  BROKER_EVENTS,
  NAMESPACE,
  SWEEP_AFTER_SECONDS,
}: Settings): AsyncGenerator<Finding> {
  const broker = await createBroker(BROKER_URL, NAMESPACE);
  if (broker.inProcess) return yield finding('broker.topic', 'The broker is embedded.');
  const publisher = BROKER_EVENTS ? await createEventPublisher(BROKER_URL, NAMESPACE) : undefined;
  let onProbe = (): void => {};
  const checkedBack = new Promise<void>((resolve) => {
    onProbe = resolve;
  });
  // The check-backs of real orders are left to the instances.
  const checkBack: CheckBack = async (body) => {
    if (body !== PROBE) return 'unknown';
    onProbe();
    return 'rollback';
  };
  try {
    await broker.connect(checkBack, [], AbortSignal.timeout(CONNECT_MS)).catch(async (error: unknown) => {
      // A wait that ran out does not say why, and this does.
      if (!(error instanceof SetupError)) await broker.checkHealth();
      throw error;
    });
    yield finding('broker.topic', `${topicOf(NAMESPACE)} takes our messages.`);
    await publisher?.connect(AbortSignal.timeout(CONNECT_MS));
    if (publisher) yield finding('broker.events', `${eventTopicOf(NAMESPACE)} takes events.`);
    if (BROKER_URL.startsWith('rocketmq')) yield await timeCheckBack(broker, checkedBack, SWEEP_AFTER_SECONDS);
  } finally {
    await Promise.allSettled([broker.close(), publisher?.close()]);
  }
}
