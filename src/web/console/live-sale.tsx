import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { formatCount, formatTime } from '../shared/format.ts';
import { useLoad } from '../shared/loading.ts';
import { formatMoney } from '../shared/money.ts';
import { ActionButton, Alert, Badge, Heading, Loaded } from '../shared/parts.tsx';
import { type Audit, admin, type Pulse, type Sale, type WaitingRoom } from './admin.ts';
import { Chart } from './chart.tsx';
import { HealthPanels, SalePanels } from './pipeline.tsx';
import { Restock } from './restock.tsx';
import { Facts } from './table.tsx';

const REFRESH_MS = 1000;
const AUDIT_MS = 10 * 60_000;
const FEWEST_SECONDS_SHOWN = 30;

export function LiveSalePage({ id }: { id: string }): VNode {
  const path = `/sales/${id}`;
  const sale = useLoad(() => admin<Sale>('GET', path), [id], REFRESH_MS);
  const pulse = useLoad(() => admin<Pulse>('GET', `${path}/pulse`), [id], REFRESH_MS);
  const gated = Boolean(sale.value?.gate);
  const room = useLoad(async () => gated && admin<WaitingRoom>('GET', `${path}/waiting-room`), [id, gated], REFRESH_MS);
  const last = pulse.value?.seconds.at(-1);

  return (
    <>
      <Loaded from={sale}>
        {(shown) => (
          <>
            <Heading title={shown.itemName}>
              <ActionButton
                act={() => admin('PATCH', path, { json: { paused: !shown.paused } }).then(() => sale.reload())}
              >
                {shown.paused ? 'Resume' : 'Pause'}
              </ActionButton>
              <a class="button" href={`#${path}/edit`}>
                Edit
              </a>
              <a class="button" href={`#/orders?saleId=${id}`}>
                Orders
              </a>
            </Heading>
            <p class="row soft">
              <span role="status">
                <Badge code={shown.state} />
              </span>
              {formatMoney(shown.price, shown.currency)} · from {formatTime(shown.startsAt)}
              {shown.endsAt && ` to ${formatTime(shown.endsAt)}`}
              {!shown.listed && ' · unlisted'}
            </p>
            <Facts
              large
              of={[
                ['Units left', formatCount(shown.remaining)],
                ['Units sold', formatCount(shown.claimed)],
                ['Of those, unpaid', formatCount(shown.unpaid)],
                ['Orders a second', last ? formatCount(last.orders) : '–'],
                ['Refusals a second', last ? formatCount(last.refusals) : '–'],
                ...roomFigures(room.value),
              ]}
            />
            <Alert problem={pulse.problem}>The charts have stopped.</Alert>
            {pulse.value && <Charts sale={shown} pulse={pulse.value} />}
          </>
        )}
      </Loaded>
      {sale.problem?.code !== 'not_found' && (
        <>
          <h2>The pipeline</h2>
          <div class="panels">
            {pulse.value && <SalePanels pulse={pulse.value} />}
            <HealthPanels />
          </div>
          <div class="halves">
            <AuditCard path={path} />
            <section class="card stack">
              <h2>Stock</h2>
              <p class="soft">Units come from the item's supply.</p>
              <Restock path={path} onDone={() => sale.reload()} />
            </section>
          </div>
        </>
      )}
    </>
  );
}

function roomFigures(room: WaitingRoom | false | undefined): [string, string][] {
  if (!room) return [];
  return [
    ['In the waiting room', formatCount(room.waiting)],
    ['Passes out', formatCount(room.passesOut)],
  ];
}

function Charts({ sale, pulse }: { sale: Sale; pulse: Pulse }): VNode {
  // The service keeps no history of the units left, so it begins when this page opens.
  const left = useRef(new Map<string, number>());
  const seen = pulse.seconds.findIndex(({ at, orders, refusals }) => orders + refusals > 0 || left.current.has(at));
  const seconds = pulse.seconds.slice(-Math.max(FEWEST_SECONDS_SHOWN, seen < 0 ? 0 : pulse.seconds.length - seen + 2));
  const latest = String(seconds.at(-1)?.at);
  if (!left.current.has(latest)) left.current.set(latest, sale.remaining);
  for (const at of left.current.keys()) if (at < String(pulse.seconds[0]?.at)) left.current.delete(at);

  const times = seconds.map(({ at }) => Date.parse(at) / 1000);
  const [orders, refusals] = [seconds.map((second) => second.orders), seconds.map((second) => second.refusals)];
  return (
    <div class="halves">
      <Chart
        title="Orders and refusals a second"
        summary={`At most ${Math.max(...orders)} orders and ${Math.max(...refusals)} refusals a second, in the last two minutes`}
        times={times}
        lines={[
          { label: 'Orders', colour: 'accent', values: orders },
          { label: 'Refusals', colour: 'cool', values: refusals },
        ]}
      />
      <Chart
        title="Units left"
        summary={`${sale.remaining} of ${sale.quantity} units are left`}
        times={times}
        lines={[{ label: 'Units', colour: 'good', values: seconds.map(({ at }) => left.current.get(at) ?? null) }]}
      />
    </div>
  );
}

function AuditCard({ path }: { path: string }): VNode {
  const [report, setReport] = useState<Audit & { at: string }>();
  async function audit(): Promise<void> {
    setReport(undefined);
    setReport({
      ...(await admin<Audit>('GET', `${path}/audit`, { timeoutMs: AUDIT_MS })),
      at: new Date().toISOString(),
    });
  }
  return (
    <section class="card stack">
      <h2>Audit</h2>
      <p class="soft">Checks this sale's books against the promises. It is safe during a rush.</p>
      <div class="row">
        <ActionButton act={audit}>Audit now</ActionButton>
      </div>
      <div role="status" class={report ? `notice ${report.ok ? 'good' : 'bad'}` : 'unseen'}>
        {report && `${report.ok ? 'Every promise holds' : 'A promise is broken'}, as of ${formatTime(report.at)}.`}
        {report && !report.settled && ' Some messages were still on their way.'}
        {report?.problems.map(({ kind, detail }) => (
          <p key={detail}>
            <b>{kind}</b>: {detail}
          </p>
        ))}
      </div>
    </section>
  );
}
