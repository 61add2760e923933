import { killPrograms, recentOutput } from './program.ts';
import { stopServers } from './servers.ts';

// The private MySQL inherits this, so code that leans on a machine set to UTC fails here.
process.env.TZ = 'Asia/Kathmandu';

export const mochaHooks = {
  afterEach(this: Mocha.Context) {
    const output = recentOutput();
    if (this.currentTest?.state === 'failed') console.error(output);
  },
  async afterAll() {
    await killPrograms();
    await stopServers();
  },
};
