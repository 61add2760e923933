import type { Scenario } from '../scenario.ts';
import { timeRoutes } from '../time-routes.ts';

export const routes: Scenario = { title: 'The other routes, jobs and commands', once: true, round: timeRoutes };
