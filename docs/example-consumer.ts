// Reads Doorbuster's events from RocketMQ with the stock client, and prints each payment and cancellation.
import { SimpleConsumer } from 'rocketmq-client-nodejs';

const topic = `${process.env.NAMESPACE ?? 'doorbuster'}-events`;
const quiet = (): void => {};
const consumer = new SimpleConsumer({
  endpoints: new URL(process.env.BROKER_URL ?? 'rocketmq://127.0.0.1:8081').host,
  namespace: '',
  consumerGroup: 'warehouse',
  subscriptions: new Map([[topic, 'order.paid||order.cancelled']]),
  awaitDuration: 5000,
  logger: { debug: quiet, info: quiet, warn: quiet, error: quiet },
});
await consumer.startup();
console.log(`Reading ${topic}`);

// An event may come twice. Keep the ids in your own database, in the transaction that acts on them.
const handled = new Set<string>();
for (;;) {
  for (const message of await consumer.receive(32, 15_000)) {
    const event = JSON.parse(message.body.toString());
    const what = handled.has(event.id) ? 'Repeat' : 'New';
    console.log(`${what}: ${message.tag} ${message.keys.join()}: ${event.data.quantity} of ${event.data.sku}`);
    handled.add(event.id);
    await consumer.ack(message);
  }
}
