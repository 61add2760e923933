import type { EventPublisher } from './broker.ts';
import { RabbitMqConnection } from './rabbitmq-connection.ts';
import { ReconnectingClient } from './reconnecting-client.ts';

export function eventPublisher(url: URL, exchange: string): EventPublisher {
  const link = new ReconnectingClient<RabbitMqConnection>({
    name: 'RabbitMQ (events)',
    create: () => new RabbitMqConnection(url),
    start: (connection) => connection.open((channel) => channel.assertExchange(exchange, 'topic', { durable: true })),
    probe: (connection) => connection.call((channel) => channel.checkExchange(exchange)),
    paused: (connection) => connection.blocked,
    stop: (connection) => connection.close(),
  });
  return {
    connect: (signal) => link.open(signal),
    publish: (messages) =>
      link.use((connection) =>
        connection.call((channel) => {
          for (const { id, type, key, body } of messages) {
            const properties = {
              persistent: true,
              contentType: 'application/json',
              messageId: id,
              type,
              correlationId: key,
            };
            channel.publish(exchange, type, Buffer.from(body), properties);
          }
          return channel.waitForConfirms();
        }),
      ),
    close: () => link.close(),
  };
}
