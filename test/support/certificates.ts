import { join } from 'node:path';
import { execa } from 'execa';
import { temporaryDir } from './servers.ts';

async function make() {
  const dir = await temporaryDir();
  const issue = (name: string, subject: string, extra: string[]) =>
    execa(
      'openssl',
      ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-days', '2', '-subj', `/CN=${subject}`]
        .concat(['-keyout', `${name}.key`, '-out', `${name}.pem`])
        .concat(extra),
      { cwd: dir },
    );
  await issue('ca', 'Doorbuster test CA', ['-addext', 'keyUsage=critical,keyCertSign']);
  await issue('server', 'localhost', [
    '-CA',
    'ca.pem',
    '-CAkey',
    'ca.key',
    '-addext',
    'subjectAltName=DNS:localhost,IP:127.0.0.1',
    '-addext',
    'basicConstraints=critical,CA:FALSE',
  ]);
  return { ca: join(dir, 'ca.pem'), cert: join(dir, 'server.pem'), key: join(dir, 'server.key') };
}

let made: ReturnType<typeof make> | undefined;

/** Paths of a private CA, and of its certificate and key for localhost and 127.0.0.1. All PEM, made once a run. */
export const makeCertificates = () => (made ??= make());
