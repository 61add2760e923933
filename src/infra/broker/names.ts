export const BROKER_NAMES = ['embedded', 'rocketmq', 'rabbitmq'] as const;
export type BrokerName = (typeof BROKER_NAMES)[number];

export const CONSUMER_NAMES = ['decrease-stock', 'increase-sales'] as const;
export type ConsumerName = (typeof CONSUMER_NAMES)[number];

export function topicOf(namespace: string): string {
  return `${namespace}-stock`;
}

export function eventTopicOf(namespace: string): string {
  return `${namespace}-events`;
}

export function groupOf(namespace: string, consumer: ConsumerName): string {
  return `${namespace}-${consumer}`;
}
