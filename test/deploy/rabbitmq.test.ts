import { randomUUID } from 'node:crypto';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { parseEnv } from 'node:util';
import { connect as connectAmqp } from 'amqplib';
import { expect } from 'chai';
import { groupOf, topicOf } from '../../src/infra/broker/names.ts';
import { privateDir } from '../../src/tools/dev-stack/files.ts';
import { choosePort } from '../../src/tools/dev-stack/port.ts';
import { startRabbitMq } from '../../src/tools/dev-stack/rabbitmq.ts';
import { expectEachConsumerGets, publish, receiveAll, useBrokerClients } from '../brokers/clients.ts';
import { audit } from '../support/auditor.ts';
import { makeCertificates } from '../support/certificates.ts';
import { useDeployment } from '../support/deployment.ts';
import { FaultProxy } from '../support/fault-proxy.ts';
import { bodyOf, send } from '../support/http.ts';
import { expectOutage, expectSellingResumes, win } from '../support/outage.ts';
import { Program } from '../support/program.ts';
import { INSTALL_MS, takeNamespace, temporaryDir } from '../support/servers.ts';
import { eventually } from '../support/wait.ts';
import { listeningAddresses, rejectionOf, untilClosed, useScratch } from '../tools/dev-stack/helpers.ts';

// The private server has no port for rabbitmqctl. Erlang runs this from its home folder, and it does what
// `rabbitmqctl set_vm_memory_high_watermark` would: no memory is allowed while the file `alarm` exists.
const ALARM_SWITCH = `spawn(fun() -> (fun Watch(Was) ->
  Is = filelib:is_file("alarm"),
  Is =:= Was orelse vm_memory_monitor:set_vm_memory_high_watermark(if Is -> 0.0; true -> 0.6 end),
  timer:sleep(50),
  Watch(Is)
end)(false) end).
`;

const changed = (url: string, parts: Partial<URL>) => Object.assign(new URL(url), parts).href;

/** Passes once a new message gets through. Those of a link that is still healing may be lost. */
function expectMessagesFlow(producer, worker) {
  const body = randomUUID();
  return eventually(async () => {
    await publish(producer, body);
    const delivery = await worker.receive('increase-sales');
    await delivery.ack();
    expect(delivery.bodies).to.include(body);
  });
}

describe('RabbitMQ', function () {
  this.timeout(INSTALL_MS);
  const connect = useBrokerClients();
  const scratch = useScratch();
  let server;
  let proxy;
  let settings;
  let tlsUrl;

  before(async () => {
    const { cert, key } = await makeCertificates();
    const tlsPort = await choosePort(await privateDir(scratch.path('tls')));
    await writeFile(join(await privateDir(scratch.path('rabbitmq')), '.erlang'), ALARM_SWITCH);
    settings = {
      'listeners.ssl.1': `127.0.0.1:${tlsPort}`,
      'ssl_options.certfile': cert,
      'ssl_options.keyfile': key,
      'ssl_options.verify': 'verify_none',
    };
    server = scratch.keep(await startRabbitMq({ dir: scratch.path('rabbitmq'), settings }));
    proxy = await FaultProxy.open(server.url);
    scratch.keep({ stop: () => proxy.close() });
    tlsUrl = server.url.replace('amqp:', 'amqps:').replace(/\d+$/, tlsPort);
  });
  const alarmFile = () => join(scratch.path('rabbitmq'), 'alarm');
  afterEach(async () => {
    proxy.heal();
    await rm(alarmFile(), { force: true });
  });

  async function asOperator(work) {
    const connection = await connectAmqp(server.url);
    await work(await connection.createChannel()).finally(() => connection.close());
  }

  describe('under a shop', () => {
    const shop = useDeployment({ broker: 'embedded', instances: 0 });
    afterEach(() => Promise.all(shop.instances.map((instance) => instance.stop())));

    it('carries the orders over TLS, with a login', async () => {
      await shop.start({ BROKER_URL: tlsUrl, NODE_EXTRA_CA_CERTS: (await makeCertificates()).ca });
      const sale = await shop.sale();
      await shop.buy(sale);
      expect(await audit(shop, sale)).to.equal(1);
    });

    for (const [what, urlOf, advice] of [
      ['an untrusted certificate', () => tlsUrl, /certificate .* not accepted.*BROKER_URL.*NODE_EXTRA_CA_CERTS/],
      ['a wrong password', () => changed(server.url, { password: 'not-the-one' }), /login in BROKER_URL/],
      ['a missing vhost', () => changed(server.url, { pathname: '/missing' }), /vhost in BROKER_URL/],
    ] as const) {
      it(`ends a start with ${what}, says so, and shows no password`, async () => {
        const { code, stdout, stderr } = await shop.run(['serve'], { BROKER_URL: urlOf() });
        expect(code).to.equal(1);
        expect(stderr).to.match(advice);
        expect(stdout + stderr).not.to.include(new URL(urlOf()).password);
      });
    }

    for (const fault of ['cut', 'swallow'] as const) {
      it(`answers 503 while its links are ${fault === 'cut' ? 'cut' : 'silent'}, and sells again after`, async () => {
        const instance = await shop.start({ BROKER_URL: proxy.url, SWEEP_AFTER_SECONDS: '2' });
        const sale = await shop.sale();
        const winner = await win(shop, sale);
        proxy.breakAll(fault);
        await expectOutage(shop, sale, winner);
        proxy.heal();
        await expectSellingResumes(shop, sale);
        expect(await audit(shop, sale, { repairs: ['sweeper'] })).to.equal(2);
        expect(instance.stdout).to.include('a group of orders failed').and.not.include(new URL(server.url).password);
      });
    }
  });

  it('brings a delivery again until it is acked', async () => {
    const namespace = takeNamespace();
    const first = await connect(server.url, namespace);
    await publish(first, 'acked');
    await receiveAll(first, 'decrease-stock', ['acked']);
    await publish(first, 'taken');
    await eventually(async () => expect((await first.receive('decrease-stock')).bodies).to.deep.equal(['taken']));
    await first.close();

    const second = await connect(server.url, namespace);
    expect((await receiveAll(second, 'decrease-stock', ['taken'])).flat()).to.deep.equal(['taken']);
  });

  it('declares again the queues and the exchange that were deleted', async () => {
    const namespace = takeNamespace();
    const queue = groupOf(namespace, 'increase-sales');
    const [api, worker] = [await connect(server.url, namespace, []), await connect(server.url, namespace)];
    for (const remove of [
      (channel) => channel.deleteQueue(queue),
      (channel) => channel.deleteExchange(topicOf(namespace)),
    ]) {
      await asOperator(remove);
      await expectMessagesFlow(api, worker);
    }
  });

  it("replaces a consumer's link that has gone silent", async () => {
    const namespace = takeNamespace();
    const [api, worker] = [await connect(server.url, namespace, []), await connect(proxy.url, namespace)];
    proxy.breakAll('swallow');
    proxy.heal();
    await expectMessagesFlow(api, worker);
  });

  it('keeps confirmed messages through kill -9, and its clients come back', async () => {
    const namespace = takeNamespace();
    const producer = await connect(server.url, namespace, []);
    // RabbitMQ 3.10 saves its list of quorum queues a moment after one is made, and cannot recover one that it lacks.
    await delay(3000);
    await publish(producer, 'before');
    process.kill(server.pid, 'SIGKILL');
    await server.exited;
    server = scratch.keep(await startRabbitMq({ dir: scratch.path('rabbitmq'), port: server.port, settings }));
    await eventually(() => publish(producer, 'after'));
    await expectEachConsumerGets(await connect(server.url, namespace), ['before', 'after']);
  });

  it('counts as down during a resource alarm, while its queues are still emptied, and comes back', async () => {
    const namespace = takeNamespace();
    const producer = await connect(server.url, namespace, []);
    await publish(producer, 'before');
    await writeFile(alarmFile(), '');
    await eventually(async () => {
      expect((await rejectionOf(publish(producer, 'during'))).message).to.include('takes no messages: low on memory');
    });
    expect(producer.connected).to.equal(false);
    await receiveAll(await connect(server.url, namespace), 'decrease-stock', ['before']);

    await rm(alarmFile());
    await eventually(() => publish(producer, 'after'));
  });

  it('runs privately on loopback, with no guest', async () => {
    expect(listeningAddresses(server.pid)).to.deep.equal(['127.0.0.1']);
    const guest = changed(server.url, { username: 'guest', password: 'guest' });
    expect((await rejectionOf(connect(guest, 'guest'))).message).to.include('refused the login');
  });

  it('serves `doorbuster dev --broker rabbitmq`, and dies with it', async () => {
    const DATA_DIR = await temporaryDir();
    const dev = new Program(['dev', '--broker', 'rabbitmq'], { DATA_DIR, PORT: '0' });
    scratch.keep(dev);
    const [, orders, token] = await dev.printed(/curl -X POST (\S+) .*Bearer (\S+)'/);
    const { BROKER_URL, ADMIN_TOKEN } = parseEnv(await readFile(join(DATA_DIR, 'env'), 'utf8')) as any;
    const { port, password } = new URL(BROKER_URL);
    expect(dev.stdout).to.include(`amqp://127.0.0.1:${port}`).and.not.include(password);

    const { origin, pathname } = new URL(orders);
    const order = bodyOf(await send(origin, 'POST', pathname, { token, headers: { 'idempotency-key': 'k' } }), 201);
    await eventually(async () => {
      const item = await send(origin, 'GET', `/v1/admin/items/${order.sku}`, { token: ADMIN_TOKEN });
      expect(bodyOf(item)).to.include({ sold: 1 });
    });
    await dev.kill();
    await untilClosed(port);
  });
});
