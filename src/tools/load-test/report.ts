import type { DrawReport } from './rehearse-draw.ts';

export interface Kill {
  part: string;
  atSeconds: number;
  /** Orders, or entries in a draw, that buyers had been told of by then. */
  ordered: number;
  downSeconds: number;
}

export interface Report {
  ok: boolean;
  buyers: number;
  units: number;
  connections: number;
  seconds: number;
  /** Stored in MySQL. */
  orders: number;
  /** From the start of the rush, or the closing of the draw, to the last order. */
  ordersPerSecond: number;
  draw?: DrawReport;
  buyersPerSecond: number;
  refusals: Record<string, number>;
  retries: Record<string, number>;
  latencyMs: { p50: number; p99: number; max: number };
  kills: Kill[];
  problems: string[];
}

const figure = (value: number): string => value.toLocaleString('en-US', { maximumFractionDigits: 1 });

function byCode(counts: Record<string, number>): string {
  return (
    Object.entries(counts)
      .map(([code, count]) => `${figure(count)} ${code}`)
      .join(', ') || 'none'
  );
}

function drawLines({ entries, entriesPerSecond, secondsToOrders, secondsToList }: DrawReport): string[] {
  return [
    `Entries   ${figure(entries)}, ${figure(entriesPerSecond)} stored a second`,
    `Draw      its orders were made in ${figure(secondsToOrders)} s, and its list was complete in ${figure(secondsToList)} s`,
  ];
}

export function reportText(report: Report): string {
  const { p50, p99, max } = report.latencyMs;
  return [
    `Buyers    ${figure(report.buyers)} in ${figure(report.seconds)} s, ${figure(report.buyersPerSecond)} a second`,
    ...(report.draw ? drawLines(report.draw) : []),
    `Orders    ${figure(report.orders)} of ${figure(report.units)} units, ${figure(report.ordersPerSecond)} committed a second`,
    `Refusals  ${byCode(report.refusals)}`,
    `Retries   ${byCode(report.retries)}`,
    `Latency   median ${figure(p50)} ms, 99th percentile ${figure(p99)} ms, slowest ${figure(max)} ms`,
    ...report.kills.map(
      ({ part, atSeconds, ordered, downSeconds }) =>
        `Killed    ${part} at ${figure(atSeconds)} s, after ${figure(ordered)} ${report.draw ? 'entries' : 'orders'}; back in ${figure(downSeconds)} s`,
    ),
    ...report.problems,
    report.ok ? 'ok: every promise holds.' : `FAILED: ${report.problems.length} problem(s).`,
  ].join('\n');
}
