import { generateKeyPairSync, type KeyPairKeyObjectResult, randomUUID, sign } from 'node:crypto';
import { mock } from 'node:test';
import { expect } from 'chai';
import { createDecoder } from 'fast-jwt';
import { JwksVerifier, UnknownKey } from '../../src/http/jwks-verifier.ts';
import { useDeployment } from '../support/deployment.ts';
import { bodyOf, expectProblem } from '../support/http.ts';
import type { Instance } from '../support/instance.ts';
import { MockServer } from '../support/mock-server.ts';
import { inAnHour, signToken } from '../support/tokens.ts';
import { atOnce, eventually } from '../support/wait.ts';

const CLAIMS = { sub: 'ada', iss: 'https://login.example.com/', aud: 'doorbuster' };

function keyOf(alg: string, { publicKey, privateKey }: KeyPairKeyObjectResult) {
  const kid = randomUUID();
  return {
    jwk: { ...publicKey.export({ format: 'jwk' }), kid },
    pem: publicKey.export({ type: 'spki', format: 'pem' }) as string,
    token(claims = {}, header = {}) {
      const signed = [
        { alg, kid, ...header },
        { ...CLAIMS, exp: inAnHour(), ...claims },
      ]
        .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
        .join('.');
      const key = { key: privateKey, dsaEncoding: 'ieee-p1363' } as const;
      return `${signed}.${sign(alg === 'EdDSA' ? null : 'sha256', Buffer.from(signed), key).toString('base64url')}`;
    },
  };
}

const newKey = () => keyOf('ES256', generateKeyPairSync('ec', { namedCurve: 'P-256' }));

describe('Buyers whose login publishes its keys', () => {
  const shop = useDeployment({ broker: 'embedded', instances: 0 });
  const rsa = keyOf('RS256', generateKeyPairSync('rsa', { modulusLength: 2048 }));
  const [ec, ed] = [newKey(), keyOf('EdDSA', generateKeyPairSync('ed25519'))];
  let published: unknown[] = [rsa.jwk, ec.jwk, ed.jwk];
  let reads = 0;
  let instance: Instance;
  const login = new MockServer((_request, response) => {
    reads++;
    response.end(JSON.stringify({ keys: published }));
  });

  const ask = (token: string) => shop.call('GET', '/v1/orders', { token });
  const accepted = (token: string) => eventually(async () => bodyOf(await ask(token)));
  const refused = async (token: string) => expectProblem(await ask(token), 401, 'unauthorized');

  before(async () => {
    await login.open();
    login.down = true;
    instance = await shop.start({
      JWT_SECRET: '',
      JWKS_URL: login.url,
      JWT_ISSUER: CLAIMS.iss,
      JWT_AUDIENCE: CLAIMS.aud,
    });
  });
  afterEach(() => {
    login.down = false;
  });
  after(() => login.close());

  it('get 503, not 401, until the keys have been read', async () => {
    expectProblem(await ask(rsa.token()), 503, 'unavailable');
    login.down = false;
    await accepted(rsa.token());
  });

  it('order with RS256, ES256 and EdDSA, and the instance warns of nothing', async () => {
    const sale = await shop.sale();
    for (const [sub, key] of Object.entries({ rsa, ec, ed })) {
      await accepted(key.token());
      expect(await shop.buy(sale, { token: key.token({ sub }) })).to.include({ buyerId: sub });
    }
    expect(instance.stderr).to.equal('');
  });

  it('need the issuer, the audience, a subject and an expiry', async () => {
    await accepted(ec.token({ aud: ['another', CLAIMS.aud] }));
    await accepted(ec.token({ aud: undefined, client_id: CLAIMS.aud, nbf: Date.now() / 1000 + 20 }));
    for (const claim of ['iss', 'aud', 'sub', 'exp']) await refused(ec.token({ [claim]: undefined }));
    for (const claim of ['iss', 'aud', 'exp']) await refused(ec.token({ [claim]: 'another' }));
  });

  it('are refused with a signature by another key, by the public key as a secret, or with none', async () => {
    await refused(newKey().token({}, { kid: ec.jwk.kid }));
    // As the only key, it is also the one for tokens that name none.
    const only = keyOf('RS256', generateKeyPairSync('rsa', { modulusLength: 2048 }));
    published = [only.jwk];
    await accepted(only.token());
    bodyOf(await ask(only.token({}, { kid: undefined })));
    for (const alg of ['HS256', 'none'])
      await refused(signToken({ ...CLAIMS, exp: inAnHour() }, { secret: only.pem, alg }));
    for (const junk of ['junk', 'a.b.c', only.token({}, { kid: {} })]) await refused(junk);
  });

  it('follow a rotation, after which a cached token of the old key is refused', async () => {
    const [old, next] = [newKey(), newKey()];
    const token = old.token();
    published = [old.jwk];
    await accepted(token);
    published = [next.jwk];
    await accepted(next.token());
    await refused(token);
  });

  it('are not locked out by malformed keys beside theirs', async () => {
    const forEncryption = newKey();
    const broken = [null, {}, { kty: 'RSA', kid: 'a' }, { ...ec.jwk, x: 'AA' }, { kty: 'oct', k: 'AA' }];
    published = [...broken, { ...forEncryption.jwk, use: 'enc' }, ed.jwk];
    await accepted(ed.token());
    await refused(forEncryption.token());
  });

  it('are refused once a cached token has expired', async () => {
    const token = ed.token({ exp: Date.now() / 1000 + 2 });
    await accepted(token);
    await eventually(() => refused(token));
  });

  it('cannot flood the login with unknown key ids', async () => {
    const [readsBefore, began] = [reads, performance.now()];
    for (let wave = 0; wave < 20; wave++) await atOnce(10, () => refused(ed.token({}, { kid: randomUUID() })));
    expect(reads - readsBefore).to.be.at.most(1 + (performance.now() - began) / 1000);
  });

  it('go on with known keys while the login is down, and get 503 for a new one', async () => {
    login.down = true;
    await eventually(async () => expectProblem(await ask(newKey().token()), 503, 'unavailable'));
    bodyOf(await ask(ed.token({ sub: 'grace' })));
  });

  it('lose a withdrawn key within a minute, even if no token came meanwhile', async () => {
    published = [ec.jwk, ed.jwk];
    mock.timers.enable({ apis: ['setInterval'] });
    try {
      const { verify } = new JwksVerifier(login.url);
      const token = createDecoder({ complete: true })(ec.token());
      expect(await verify(token)).to.equal(true);
      published = [ed.jwk];
      const readsBefore = reads;
      mock.timers.tick(60_000);
      await eventually(() => expect(reads).to.be.above(readsBefore));
      await eventually(async () => {
        const verifying = (async () => verify(token))();
        expect(await verifying.catch((error) => error)).to.be.instanceOf(UnknownKey);
      });
    } finally {
      mock.timers.reset();
    }
  });
});
