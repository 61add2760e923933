import type { ChannelModel, ConfirmChannel } from 'amqplib';

/** A quorum queue outlives the loss of a node. From RabbitMQ 4.0 it would drop a message after 20 deliveries. */
const QUORUM = { durable: true, arguments: { 'x-queue-type': 'quorum', 'x-delivery-limit': 1_000_000 } };

/** A refusal closes the channel, so this asks on one of its own. */
async function existsAsAnotherKind(model: ChannelModel, queue: string): Promise<boolean> {
  const channel = await model.createChannel();
  channel.on('error', () => {});
  try {
    await channel.assertQueue(queue, QUORUM);
  } catch (error) {
    if (/inequivalent arg 'x-(queue-type|delivery-limit)'/.test((error as Error).message)) return true;
    throw error;
  }
  await channel.close();
  return false;
}

/** A queue cannot change its kind, so one of another kind is replaced. The sweeper applies what its messages named. */
export async function declareQuorumQueue(model: ChannelModel, channel: ConfirmChannel, queue: string): Promise<void> {
  if (!(await existsAsAnotherKind(model, queue))) return;
  await channel.deleteQueue(queue);
  await channel.assertQueue(queue, QUORUM);
}
