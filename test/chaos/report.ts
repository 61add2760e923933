import type { Report } from './run.ts';
import type { RunLog } from './run-log.ts';

const SHOWN_VIOLATIONS = 20;

const figure = (value: number) => Math.round(value).toLocaleString('en-US');
const row = (name: string, value: number) => `${name.padEnd(44)}${figure(value).padStart(10)}`;

function breakdown(counts: Record<string, number>) {
  return Object.entries(counts)
    .sort(([a], [b]) => a.localeCompare(b))
    .map(([name, count]) => row(`  ${name}`, count));
}

export function progressLine({ faults, orders, refusals, lostAnswers, longestWait }: RunLog, seconds: number) {
  return (
    `${seconds} s: ${faults.total} faults, ${figure(orders)} orders, ${figure(refusals.total)} refusals, ` +
    `${figure(lostAnswers)} lost answers, longest wait ${figure(longestWait.ms)} ms`
  );
}

export function closingFigures({ log, seconds, unitsBoughtAfter, ownDelayMs, repairs }: Report) {
  return [
    row('Seconds under faults', seconds),
    row('Faults that struck', log.faults.total),
    ...breakdown(log.faults.counts),
    row('Faults that found nothing to strike', log.missedFaults),
    row('Sales', log.offers.length),
    row('  in a campaign with others', log.offers.filter(({ family }) => family.length > 1).length),
    row('  with a waiting room', log.offers.filter(({ isGated }) => isGated).length),
    row('Requests for passes', log.passRequests.total),
    ...breakdown(log.passRequests.counts),
    row('Campaigns with a capacity', log.campaigns.length),
    row('Answers about carts', log.carts.total),
    ...breakdown(log.carts.counts),
    row('Lines with a draw and a waiting list', log.lines.length),
    ...breakdown(log.inLines.counts),
    row('Cents taken, in both ledgers', log.stripeCents.taken),
    row('Cents given back, in both ledgers', log.stripeCents.repaid),
    ...breakdown(log.atStripe.counts),
    row('Restocks', log.restocks),
    row('Order requests', log.attempts),
    row('Orders', log.orders),
    row('  due during a long outage', log.ordersDueInOutages),
    row('  placed while another sale was locked', log.ordersBesideLocks),
    row('Refusals', log.refusals.total),
    ...breakdown(log.refusals.counts),
    row('Lost answers', log.lostAnswers),
    row('Answers of 202', log.queuedAnswers),
    row('Requests for transitions', log.transitions.total),
    ...breakdown(log.transitions.counts),
    row('Events read from the feed', log.events.total),
    ...breakdown(log.events.counts),
    row('Units left, and bought by the auditor', unitsBoughtAfter),
    'Stock logs',
    ...breakdown(repairs),
    row('Samples of live units', log.samples),
    row('Longest wait on a running instance, ms', log.longestWait.ms),
    row("Longest stall of the clients' process, ms", ownDelayMs),
    row('Violations', log.violations.length),
    ...log.violations.slice(0, SHOWN_VIOLATIONS).map((violation) => `  ${violation}`),
  ].join('\n');
}
