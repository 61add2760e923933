import type { VNode } from 'preact';
import { formatCount, formatDuration, formatOptions } from '../shared/format.ts';
import { useLoad } from '../shared/loading.ts';
import { formatMoney } from '../shared/money.ts';
import { Loaded } from '../shared/parts.tsx';
import { admin, type Report } from './admin.ts';
import { Table } from './table.tsx';

const REPORT_MS = 2 * 60_000;

type Row = Report['total'] & { key: string; label: string };

function paidUnits({ units }: Row): number {
  return units.paid + units.shipped + units.received;
}

function soldUnits(row: Row): number {
  return paidUnits(row) + row.units.unpaid;
}

function formatSums(sums: Record<string, number>): string {
  return (
    Object.entries(sums)
      .map(([currency, amount]) => formatMoney(amount, currency))
      .join(' + ') || '–'
  );
}

function formatSellOut({ secondsToSellOut: seconds }: Row): string {
  if (seconds === null) return 'Not sold out';
  return seconds < 60 ? `${seconds.toFixed(1)} s` : formatDuration(seconds * 1000);
}

/** Each bar has its figure beside it as text, so the chart needs no other description. */
function Bars({
  title,
  rows,
  size,
  text,
}: {
  title: string;
  rows: Row[];
  size(this: void, row: Row): number;
  text(this: void, row: Row): string;
}): VNode {
  const longest = Math.max(...rows.map(size)) || 1;
  return (
    <section class="card stack">
      <h3>{title}</h3>
      <ul class="bars">
        {rows.map((row) => (
          <li key={row.key}>
            <span>{row.label}</span>
            <span class="bar-track" aria-hidden="true">
              <span style={{ width: `${(100 * size(row)) / longest}%` }} />
            </span>
            <span class="number">{text(row)}</span>
          </li>
        ))}
      </ul>
    </section>
  );
}

/** It reads all the campaign's orders, so it is refreshed only on request. */
export function CampaignReport({ path }: { path: string }): VNode {
  const report = useLoad(() => admin<Report>('GET', `${path}/report`, { timeoutMs: REPORT_MS }), [path]);
  return (
    <>
      <div class="row">
        <h2 class="push">Report</h2>
        <button type="button" onClick={() => report.reload()}>
          Refresh the report
        </button>
      </div>
      <Loaded from={report}>
        {({ sales, total }) => {
          const rows = sales.map(
            (sale): Row => ({ ...sale, key: sale.saleId, label: formatOptions(sale.options, sale.itemName) }),
          );
          return (
            <>
              {rows.length > 0 && (
                <div class="halves">
                  <Bars title="Units sold" rows={rows} size={soldUnits} text={(row) => formatCount(soldUnits(row))} />
                  <Bars
                    title="Time to sell out"
                    rows={rows}
                    size={(row) => row.secondsToSellOut ?? 0}
                    text={formatSellOut}
                  />
                </div>
              )}
              <Table
                label="Report"
                rows={[...rows, { ...total, key: 'total', label: 'In all' }]}
                keyOf={({ key }) => key}
                columns={[
                  ['Sale', ({ label }) => label],
                  ['Paid', (row) => formatCount(paidUnits(row)), 'number'],
                  ['Unpaid', ({ units }) => formatCount(units.unpaid), 'number'],
                  ['Expired', ({ units }) => formatCount(units.expired), 'number'],
                  ['Cancelled', ({ units }) => formatCount(units.cancelled), 'number'],
                  ['Revenue', ({ revenue }) => formatSums(revenue), 'number'],
                  ['Refunds', ({ refunds }) => formatSums(refunds), 'number'],
                  ['Sold out in', formatSellOut, 'number'],
                ]}
              />
            </>
          );
        }}
      </Loaded>
    </>
  );
}
