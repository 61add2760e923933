// A TCP proxy on loopback that holds each request for a millisecond, as a server in another zone would.
import { type AddressInfo, connect, createServer } from 'node:net';

const DELAY_MS = 1;
const port = Number(process.argv[2]);

const server = createServer({ noDelay: true }, (client) => {
  const upstream = connect({ host: '127.0.0.1', port, noDelay: true });
  client.on('data', (bytes) => setTimeout(() => upstream.write(bytes), DELAY_MS));
  upstream.pipe(client);
  for (const socket of [client, upstream]) {
    socket.on('error', () => {});
    socket.on('close', () => [client, upstream].map((each) => each.destroy()));
  }
}).listen(0, '127.0.0.1', () => {
  console.log(JSON.stringify({ msg: 'listening', url: `tcp://127.0.0.1:${(server.address() as AddressInfo).port}` }));
});
