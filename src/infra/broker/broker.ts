import type { ConsumerName } from './names.ts';

export type Resolution = 'commit' | 'rollback' | 'unknown';

/** The broker's question about a half message that was neither committed nor rolled back. */
export type CheckBack = (body: string) => Promise<Resolution>;

/** Hidden from consumers until it is committed. RocketMQ stores it; for the others it waits in this process. */
export interface HalfMessage {
  commit(): Promise<void>;
  rollback(): Promise<void>;
}

export interface Delivery {
  bodies: string[];
  ack(): Promise<void>;
}

/** The most messages in one delivery. RocketMQ gives no more. */
export const DELIVERY_SIZE = 32;

export interface Broker {
  /** True if messages never leave this process, which must then run the consumers whatever its role. */
  readonly inProcess: boolean;
  readonly connected: boolean;
  /** Waits for the broker, however long it is down. */
  connect(checkBack: CheckBack, consumers: readonly ConsumerName[], signal: AbortSignal): Promise<void>;
  /** Rejects, with the cause, while messages cannot be sent. */
  checkHealth(): Promise<void>;
  sendHalf(body: string): Promise<HalfMessage>;
  /** May wait some seconds for messages, and may bring none. */
  receive(consumer: ConsumerName): Promise<Delivery>;
  close(): Promise<void>;
}

export interface EventMessage {
  id: string;
  type: string;
  /** The id of its order or its entry. */
  key: string;
  body: string;
}

/** Sends events to the shop's own consumers. It has a link of its own, so that orders never wait for it. */
export interface EventPublisher {
  connect(signal: AbortSignal): Promise<void>;
  /** Resolves once the broker has stored them all. */
  publish(messages: EventMessage[]): Promise<void>;
  close(): Promise<void>;
}
