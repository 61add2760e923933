import { constants } from 'node:os';
import { warmUpBareKoa } from './measure.ts';
import { readOptions } from './options.ts';
import { describeMachine, tabulate } from './report.ts';
import type { Bench, Figures } from './scenario.ts';
import { SCENARIOS } from './scenarios/index.ts';
import { startStack } from './stack.ts';

/** Bare Koa may outrun its warm-up. A crowd that still runs out only makes that rush shorter. */
const CROWD_MARGIN = 1.25;

const options = readOptions();
const undoSteps: (() => Promise<void>)[] = [];

async function measure(): Promise<void> {
  const { broker, connections, seconds, rounds } = options;
  console.error('Starting the servers');
  const load = { ...(await startStack(options, (undo) => undoSteps.push(undo))), connections, seconds };
  console.log(await describeMachine(load));
  console.log(`Broker: ${broker}; connections: ${connections}; timed rushes: ${seconds} s; rounds: ${rounds}`);
  const bench: Bench = { ...load, crowdSize: Math.ceil((await warmUpBareKoa(load)) * seconds * CROWD_MARGIN) };

  for (const [name, scenario] of Object.entries(SCENARIOS)) {
    if (!options.scenarios.includes(name)) continue;
    console.error(name);
    if (!scenario.once) await scenario.round(bench);
    const results: Figures[] = [];
    for (let round = 1; round <= (scenario.once ? 1 : rounds); round++) {
      console.error(`${name}: round ${round}`);
      results.push(await scenario.round(bench));
    }
    console.log(`\n${scenario.title}\n${tabulate(results)}`);
  }
}

const interrupted = new Promise<number>((resolve) => {
  for (const signal of ['SIGINT', 'SIGTERM'] as const)
    process.on(signal, () => resolve(128 + constants.signals[signal]));
});
const exitCode = await Promise.race([measure().then(() => 0), interrupted]).catch((error: unknown) => {
  console.error(error);
  return 1;
});
for (const undo of undoSteps.reverse()) await undo().catch(console.error);
// An interrupted rush would otherwise run on to its time limit.
process.exit(exitCode);
