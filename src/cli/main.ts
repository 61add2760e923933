#!/usr/bin/env node
import { Command, Option } from 'commander';
import { BROKER_NAMES } from '../infra/broker/names.ts';
import { SetupError } from '../infra/setup-error.ts';
import { WORKER_NUMBER } from '../infra/worker-number.ts';
import { inThreadWithLargeHeap } from './large-heap.ts';
import { parseWorkerCount } from './worker-count.ts';

const program = new Command('doorbuster')
  .description('A flash-sale order service. Settings come from the environment.')
  .showHelpAfterError();

// Each command is loaded when it is called, so that none pays for another's libraries.
program
  .command('dev')
  .description('run the whole service on private servers, with a demo sale')
  .addOption(new Option('--broker <name>', 'the default is embedded').choices(BROKER_NAMES))
  .action(({ broker }) => inThreadWithLargeHeap(async () => (await import('./dev.ts')).dev(broker)));

program
  .command('migrate')
  .description('bring the schema at DATABASE_URL up to date')
  .action(async () => (await import('./migrate.ts')).migrateCommand(process.env));

program
  .command('serve')
  .description('run the service on your own servers')
  .addOption(new Option('--role <role>', 'run one half only').choices(['all', 'api', 'worker']).default('all'))
  .option('--workers <count>', 'processes behind the one port; "auto" is one for each core', parseWorkerCount, 1)
  .action(async ({ role, workers }) => {
    const serve = async (): Promise<void> => (await import('./serve.ts')).serve(role);
    if (WORKER_NUMBER !== undefined) return serve();
    return workers > 1 ? (await import('./workers.ts')).serveWithWorkers(workers) : inThreadWithLargeHeap(serve);
  });

program
  .command('audit')
  .description('check the promises against the database; exits 1 if one is broken')
  .argument('[sale]', 'the id of a sale; all sales if left out')
  .option('--json', 'print the report as JSON')
  .action(async (sale, { json }) => (await import('./audit.ts')).auditCommand(sale, json === true));

program
  .command('doctor')
  .description('check the servers, this machine and the login; exits 1 if a promise is at risk')
  .option('--json', 'print the findings as JSON')
  .action(async ({ json }) => (await import('./doctor.ts')).doctorCommand(json === true));

program
  .command('verify-draw')
  .description("work out a draw's order again from what it has published; exits 1 if it differs")
  .argument('<url>', "the sale's address, in the API or in the storefront")
  .option('--commitment <hex>', 'the commitment as you read it before the draw closed')
  .option('--entry <id>', 'an entry that must be in the list')
  .option('--json', 'print the result as JSON')
  .action(async (url, options) => (await import('./verify-draw.ts')).verifyDrawCommand(url, options));

program
  .command('rehearse')
  .description('rush a sale of its own, audit it and report; exits 1 if a promise is broken')
  .addOption(new Option('--url <url>', 'a running instance; the default is from HOST and PORT').conflicts('chaos'))
  .option('--buyers <count>', 'the size of the crowd', '100000')
  .option('--units <count>', 'the units on sale; 20, or with --chaos half the buyers')
  .option('--sales <count>', 'with more than one, they are a campaign and share the units as its capacity', '1')
  .option('--lines <count>', 'with more than one, each buyer orders a cart of so many sales', '1')
  .addOption(new Option('--draw', 'the buyers enter a draw, which is then made and checked').conflicts('lines'))
  .option('--connections <count>', 'requests in flight at once', '256')
  .option('--json', 'print the report as JSON')
  .addOption(new Option('--keep', 'leave the sale to be looked at, until the next rehearsal').conflicts('chaos'))
  .option('--chaos', 'start a private stack, and kill its parts during the rush')
  .addOption(new Option('--broker <name>', 'for --chaos; the default is rocketmq').choices(BROKER_NAMES))
  .action(async (options) => (await import('./rehearse.ts')).rehearseCommand(options));

try {
  await program.parseAsync();
} catch (error) {
  console.error(error instanceof SetupError ? error.message : error);
  process.exitCode = 1;
}
// Long polls and timers in the drivers would keep the process for seconds. The write lets a pipe empty first.
process.stdout.write('', () => process.exit());
