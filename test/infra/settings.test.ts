import { expect } from 'chai';
import { readSettings } from '../../src/infra/settings.ts';
import { ADMIN_TOKEN, JWT_SECRET } from '../support/tokens.ts';

const BASE = {
  DATABASE_URL: 'mysql://127.0.0.1/shop',
  REDIS_URL: 'redis://127.0.0.1',
  BROKER_URL: 'embedded',
  ADMIN_TOKEN,
  JWT_SECRET,
};
const WEBHOOKS = { WEBHOOK_URL: 'https://shop.example.com/events', WEBHOOK_SECRET: `whsec_${'abcd'.repeat(8)}` };
const JWKS = { JWT_SECRET: '', JWKS_URL: 'https://login.example.com/keys', JWT_ISSUER: 'login', JWT_AUDIENCE: 'shop' };

describe("The shop's settings", () => {
  const mistakes: [valid: object, name: string, values: string[]][] = [
    [
      WEBHOOKS,
      'WEBHOOK_URL',
      ['shop.example.com/events', 'ftp://shop.example.com', 'https://me:100%@shop.example.com'],
    ],
    [WEBHOOKS, 'WEBHOOK_SECRET', ['', 'whsec_', 'whsec_c2hvcnQ=', 'a long pass phrase that is not base64 at all']],
    [JWKS, 'JWKS_URL', ['login.example.com/keys', 'keys.json']],
    [JWKS, 'JWT_ISSUER', ['']],
    [JWKS, 'JWT_AUDIENCE', ['']],
    [JWKS, 'JWT_SECRET', [JWT_SECRET]],
    [{}, 'CORS_ORIGINS', ['shop.example.com', 'https://shop.example.com/cart', 'https://*.example.com', 'null']],
  ];
  for (const [valid, name, values] of mistakes) {
    it(`name ${name}, and nothing else, when it is wrong`, () => {
      readSettings({ ...BASE, ...valid });
      for (const value of values) {
        const message = new RegExp(`^${name} is not ${value ? 'valid' : 'set'}\\. .+$`);
        expect(() => readSettings({ ...BASE, ...valid, [name]: value }), value).to.throw(message);
      }
    });
  }

  it('take origins as people type them', () => {
    const CORS_ORIGINS =
      ' HTTPS://Shop.Example.com/ , https://m.example.com:443 http://localhost:5173,https://bü.example,';
    expect(readSettings({ ...BASE, CORS_ORIGINS }).CORS_ORIGINS).to.deep.equal([
      'https://shop.example.com',
      'https://m.example.com',
      'http://localhost:5173',
      'https://xn--b-eha.example',
    ]);
  });
});
