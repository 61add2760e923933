import type { VNode } from 'preact';
import { formatCount, formatDuration, formatTime } from '../shared/format.ts';
import { useLoad } from '../shared/loading.ts';
import { Loaded } from '../shared/parts.tsx';
import { admin, type EntryStats, type Sale } from './admin.ts';
import { Chart } from './chart.tsx';
import { Facts } from './table.tsx';

const REFRESH_MS = 2000;

/** The running total, which starts from 0 at the first step. */
function totalsOf({ made, stepSeconds }: EntryStats): { times: number[]; totals: number[] } {
  const points = new Map<number, number>();
  let total = 0;
  for (const { at, entries } of made) {
    const start = Date.parse(at) / 1000;
    points.set(start, total);
    total += entries;
    points.set(start + stepSeconds, total);
  }
  return { times: [...points.keys()], totals: [...points.values()] };
}

function summaryOf({ draw, isDrawPending, waitlist }: Sale): string {
  if (!draw)
    return `Units that come back go to the first in line, who has ${formatDuration((waitlist?.payWithinSeconds ?? 0) * 1000)} to pay.`;
  const time = formatTime(draw.closesAt);
  if (!isDrawPending) return `The draw closed at ${time}. Units that come back go to the next in line.`;
  return Date.now() < Date.parse(draw.closesAt)
    ? `The draw closes at ${time}.`
    : `The draw closed at ${time}, and is being made.`;
}

/** For the page of a sale with a draw or a waiting list. */
export function EntryFigures({ sale }: { sale: Sale }): VNode {
  const stats = useLoad(() => admin<EntryStats>('GET', `/sales/${sale.id}/entry-stats`), [sale.id], REFRESH_MS);
  return (
    <section class="stack">
      <h2>{sale.draw ? 'The draw' : 'The waiting list'}</h2>
      <p class="soft">{summaryOf(sale)}</p>
      <Loaded from={stats}>
        {(shown) => {
          const [{ entries, winners }, { times, totals }] = [shown, totalsOf(shown)];
          const figures: [string, number][] = [
            ['Entries waiting', entries.waiting],
            ['Winners', entries.won],
            ['Winners who have paid', winners.paid],
            ['Winners yet to pay', winners.unpaid],
            ['Lost', entries.lost],
            ['Withdrawn or rejected', entries.withdrawn + entries.rejected],
          ];
          return (
            <>
              <Facts large of={figures.map(([name, count]) => [name, formatCount(count)])} />
              {times.length > 0 && (
                <Chart
                  title="Entries over time"
                  summary={`${totals.at(-1)} entries have been made so far`}
                  times={times}
                  lines={[{ label: 'Entries made', colour: 'accent', values: totals }]}
                />
              )}
            </>
          );
        }}
      </Loaded>
    </section>
  );
}
