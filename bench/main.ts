import { constants } from 'node:os';
import { warmUpBareKoa } from './measure.ts';
import { readOptions } from './options.ts';
import { describeMachine, type Result, summarise, tabulate } from './report.ts';
import type { Bench, Figures, Scenario } from './scenario.ts';
import { SCENARIOS } from './scenarios/index.ts';
import { startStack } from './stack.ts';

/** Bare Koa may outrun its warm-up. A crowd that still runs out only makes that rush shorter. */
const CROWD_MARGIN = 1.25;

/** The code that runs once a group, in the service and in the broker, takes some hundred groups to be compiled. */
const WARM_UP_ROUNDS = 2;

const options = readOptions();
const undoSteps: (() => Promise<void>)[] = [];

async function undoAll(): Promise<void> {
  for (const undo of undoSteps.splice(0).reverse()) await undo().catch(console.error);
}

/** Each scenario has servers of its own, so that none meets the orders, or the expiries, that another left. */
async function measure(name: string, scenario: Scenario, first: boolean): Promise<Result> {
  const { broker, connections, seconds, rounds } = options;
  const load = { ...(await startStack(options, (undo) => undoSteps.push(undo))), connections, seconds };
  if (first) {
    console.log(await describeMachine(load));
    console.log(`Broker: ${broker}; connections: ${connections}; timed rushes: ${seconds} s; rounds: ${rounds}`);
  }
  const bench: Bench = { ...load, crowdSize: Math.ceil((await warmUpBareKoa(load)) * seconds * CROWD_MARGIN) };
  for (let round = 0; round < (scenario.once ? 0 : WARM_UP_ROUNDS); round++) await scenario.round(bench);
  const results: Figures[] = [];
  for (let round = 1; round <= (scenario.once ? 1 : rounds); round++) {
    console.error(`${name}: round ${round}`);
    results.push(await scenario.round(bench));
  }
  console.log(`\n${scenario.title}\n${tabulate(results)}`);
  await undoAll();
  return { name, targets: scenario.targets ?? [], rounds: results };
}

async function measureAll(): Promise<void> {
  const results: Result[] = [];
  for (const [name, scenario] of Object.entries(SCENARIOS)) {
    if (options.scenarios.includes(name)) results.push(await measure(name, scenario, results.length === 0));
  }
  console.log(`\n${summarise(results)}`);
}

const interrupted = new Promise<number>((resolve) => {
  for (const signal of ['SIGINT', 'SIGTERM'] as const)
    process.on(signal, () => resolve(128 + constants.signals[signal]));
});
const exitCode = await Promise.race([measureAll().then(() => 0), interrupted]).catch((error: unknown) => {
  console.error(error);
  return 1;
});
await undoAll();
// An interrupted rush would otherwise run on to its time limit.
process.exit(exitCode);
