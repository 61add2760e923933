import { readKeySet } from '../../http/jwks-verifier.ts';
import type { Settings } from '../../infra/settings.ts';
import type { Finding } from './finding.ts';
import { finding } from './finding.ts';

/** A token's signature lets anyone try secrets at leisure, so that one must be long. */
const STRONG_LENGTH = 32;

export async function* checkLogin(settings: Settings): AsyncGenerator<Finding> {
  const { JWKS_URL, JWT_SECRET } = settings;
  if (JWT_SECRET) {
    const mend = 'Buyers could work it out from their tokens. Rotate it to one from "openssl rand -hex 32".';
    yield finding(
      'login.keys',
      `JWT_SECRET has ${JWT_SECRET.length} characters.`,
      JWT_SECRET.length < STRONG_LENGTH && ['warning', mend],
    );
  }
  for (const name of ['JWT_SECRET_PREVIOUS', 'WEBHOOK_SECRET_PREVIOUS'] as const) {
    if (settings[name])
      yield finding('login.rotation', `${name} is set.`, ['warning', 'Remove it once the rotation is over.']);
  }
  if (!JWKS_URL) return;
  const { size } = await readKeySet(JWKS_URL);
  const mend = 'No buyer can sign in. Publish an RSA, EC or Ed25519 signing key there.';
  yield finding('login.keys', `JWKS_URL has ${size} usable key(s).`, size === 0 && ['risk', mend]);
}
