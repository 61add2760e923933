import { expect } from 'chai';
import { bodyOf, send } from './http.ts';
import { Program, type Settings } from './program.ts';
import { ADMIN_TOKEN } from './tokens.ts';
import { eventually } from './wait.ts';

export type Role = 'api' | 'worker';

/** One `doorbuster serve`. */
export class Instance extends Program {
  url = '';

  static async start(settings: Settings, role?: Role) {
    const instance = new Instance(role ? ['serve', '--role', role] : ['serve'], settings);
    const [line] = await instance.printed(/^.*"msg":"listening".*\n/m);
    instance.url = JSON.parse(line).url;
    await eventually(async () => expect((await send(instance.url, 'GET', '/readyz')).status).to.equal(200));
    return instance;
  }

  /** Our own samples, by name and labels, without the prefix. */
  async metrics() {
    const answer = await send(this.url, 'GET', '/metrics', { token: ADMIN_TOKEN });
    expect(answer.headers['content-type']).to.include('text/plain; version=0.0.4');
    const samples = [...bodyOf(answer).matchAll(/^doorbuster_(\S+) (\S+)$/gm)];
    return Object.fromEntries(samples.map(([, name, value]) => [name, Number(value)]));
  }
}
