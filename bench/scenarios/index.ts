import type { Scenario } from '../scenario.ts';
import { headline } from './headline.ts';
import { oneSale } from './one-sale.ts';

/** By their name on the command line, in the order that they run. */
export const SCENARIOS: Record<string, Scenario> = { 'one-sale': oneSale, headline };
