import { expect } from 'chai';
import { send } from './http.ts';
import { Program, type Settings } from './program.ts';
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
}
