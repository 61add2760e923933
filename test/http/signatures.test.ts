import { createHmac, generateKeyPairSync } from 'node:crypto';
import { expect } from 'chai';
import fc from 'fast-check';
import { createDecoder, createSigner, createVerifier } from 'fast-jwt';
import { Refusal } from '../../src/domain/refusal.ts';
import { algorithmsOf, checkWithPublicKey } from '../../src/http/signatures.ts';
import { createTokenVerifiers } from '../../src/http/token-verifiers.ts';
import { readSettings } from '../../src/infra/settings.ts';
import { ADMIN_TOKEN, inAnHour } from '../support/tokens.ts';

const decode = createDecoder({ complete: true });
const BASE64URL = 'ABCXYZabcxyz0189-_'.split('');

function changeAt(token: string, place: number, character: string) {
  const at = place % token.length;
  return token.slice(0, at) + character + token.slice(at + 1);
}

function succeeds(work: () => unknown) {
  try {
    return Boolean(work());
  } catch {
    return false;
  }
}

describe("The check of a token's signature", () => {
  it('agrees with fast-jwt on HS256, for any secret, and for tokens that are whole, changed or cut', () => {
    const claims = fc.record(
      {
        sub: fc.constant('ada'),
        exp: fc.constantFrom(inAnHour(), inAnHour(), inAnHour(), 1, 'never', null, [inAnHour()]),
        iss: fc.constantFrom('shop', 'shop', 'shop', 'other', ['shop'], 7),
        note: fc.string({ unit: 'grapheme', maxLength: 300 }),
      },
      { requiredKeys: ['sub'] },
    );
    const harm = fc.oneof(
      { weight: 3, arbitrary: fc.constant((token) => token) },
      fc.tuple(fc.nat(), fc.constantFrom(...BASE64URL, '.', '=', '')).map(
        ([place, character]) =>
          (token) =>
            changeAt(token, place, character),
      ),
      fc.nat(50).map((count) => (token) => token.slice(0, -1 - count)),
      fc.constantFrom(...BASE64URL).map((character) => (token) => token + character),
    );
    const secret = fc.string({
      unit: fc.constantFrom(...BASE64URL, 'é', '密'),
      minLength: 16,
      maxLength: 150,
      size: 'max',
    });
    const header = fc.constantFrom({}, {}, {}, { crit: ['exp'] }, { alg: 'none' }, { alg: 'HS384' });
    const verdicts = { true: 0, false: 0 };
    const agrees = fc.property(secret, header, claims, harm, (key, more, payload, change) => {
      const input = [{ alg: 'HS256', ...more }, payload]
        .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
        .join('.');
      const token = change(`${input}.${createHmac('sha256', key).update(input).digest('base64url')}`);
      const theirs = createVerifier({ key, algorithms: ['HS256'], allowedIss: 'shop', requiredClaims: ['exp', 'iss'] });
      const ours = createTokenVerifiers({ ADMIN_TOKEN, JWT_SECRET: key, JWT_ISSUER: 'shop' } as any).buyer(token);
      const isGood = succeeds(() => theirs(token));
      expect(!(ours instanceof Refusal)).to.equal(isGood);
      verdicts[`${isGood}`]++;
    });
    fc.assert(agrees, { seed: 18, numRuns: 2000 });
    expect(Math.min(verdicts.true, verdicts.false)).to.be.above(40);
  });

  const rsa = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const pairs = {
    RSA: rsa,
    ...Object.fromEntries(
      ['P-256', 'P-384', 'P-521'].map((name) => [name, generateKeyPairSync('ec', { namedCurve: name })]),
    ),
    Ed25519: generateKeyPairSync('ed25519'),
  };
  for (const [kind, { publicKey, privateKey }] of Object.entries(pairs)) {
    for (const algorithm of algorithmsOf(kind, undefined).keys() as Iterable<any>) {
      it(`takes fast-jwt's ${algorithm}, and refuses its signature on other claims, even once it is cached`, async () => {
        const sign = createSigner({ key: privateKey.export({ type: 'pkcs8', format: 'pem' }), algorithm });
        const check = checkWithPublicKey(publicKey, algorithmsOf(kind, undefined));
        const [ada, eve] = [decode(sign({ sub: 'ada' })), decode(sign({ sub: 'eve' }))];
        const tokens = [
          ada,
          ada,
          { ...eve, signature: ada.signature },
          { ...ada, signature: '' },
          { ...ada, signature: 'AAAA' },
        ];
        const verdicts: boolean[] = [];
        for (const token of tokens) verdicts.push(await check(token));
        expect(verdicts).to.deep.equal([true, true, false, false, false]);
      });
    }
  }

  it('allows a key that names its algorithm no other', async () => {
    const sign = createSigner({ key: rsa.privateKey.export({ type: 'pkcs8', format: 'pem' }), algorithm: 'PS256' });
    expect(await checkWithPublicKey(rsa.publicKey, algorithmsOf('RSA', 'RS256'))(decode(sign({})))).to.equal(false);
  });

  it('never has a public key for its secret', () => {
    const forms = [
      rsa.publicKey.export({ type: 'spki', format: 'pem' }),
      JSON.stringify(rsa.publicKey.export({ format: 'jwk' })),
    ];
    for (const JWT_SECRET of forms as string[]) {
      expect(() => readSettings({ JWT_SECRET })).to.throw('JWT_SECRET is not valid. It looks like a key');
    }
  });
});
