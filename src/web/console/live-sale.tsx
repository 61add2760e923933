import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { takesEntries } from '../../domain/draw.ts';
import { formatCount, formatSaleName, formatTime } from '../shared/format.ts';
import { useAction, useLoad } from '../shared/loading.ts';
import { formatMoney } from '../shared/money.ts';
import { ActionButton, Alert, Badge, Heading, Loaded } from '../shared/parts.tsx';
import { ActionLog } from './actions.tsx';
import { type Audit, admin, type Pulse, type Sale, type WaitingRoom } from './admin.ts';
import { may, Needs } from './caller.tsx';
import { CommandButton } from './command-button.tsx';
import { EntryFigures } from './entry-figures.tsx';
import { useFresh } from './fresh.ts';
import { CampaignNotice } from './live-campaign.tsx';
import { HealthPanels, SalePanels } from './pipeline.tsx';
import { Restock } from './restock.tsx';
import { SaleCharts } from './sale-charts.tsx';
import { currentRate } from './series.ts';
import { StatusNotices, useStatus } from './status.tsx';
import { Facts } from './table.tsx';
import { unitFigures } from './unit-figures.ts';

const REFRESH_MS = 1000;
const AUDIT_MS = 10 * 60_000;

export function LiveSalePage({ id }: { id: string }): VNode {
  const path = `/sales/${id}`;
  const sale = useLoad(() => admin<Sale>('GET', path), [id], REFRESH_MS);
  const pulse = useLoad(() => admin<Pulse>('GET', `${path}/pulse`), [id], REFRESH_MS);
  const gated = Boolean(sale.value?.gate);
  const room = useLoad(
    async () => (gated ? admin<WaitingRoom>('GET', `${path}/waiting-room`) : undefined),
    [id, gated],
    REFRESH_MS,
  );
  const status = useStatus(REFRESH_MS);
  const [freshSale, freshPulse, freshRoom] = [useFresh(sale), useFresh(pulse), useFresh(room)];
  const action = useAction();
  const setPaused = (paused: boolean) => (): Promise<unknown> =>
    admin('PATCH', path, { json: { paused } }).finally(() => sale.reload());

  return (
    <>
      {!sale.value && <StatusNotices status={status.value} />}
      <Loaded from={sale}>
        {(shown) => (
          <>
            <Heading title={formatSaleName(shown.itemName, shown.options)}>
              {/* Two buttons that keep their places, so that a second click cannot undo the first. */}
              <CommandButton needs="manage" action={action} disabled={freshSale?.paused === true} act={setPaused(true)}>
                Pause
              </CommandButton>
              <CommandButton needs="manage" action={action} disabled={!shown.paused} act={setPaused(false)}>
                Resume
              </CommandButton>
              <CommandButton
                needs="manage"
                action={action}
                disabled={shown.state === 'ended'}
                ask="End this sale now? Unpaid orders can still be paid."
                act={() => admin('POST', `${path}/end`).finally(() => sale.reload())}
              >
                End
              </CommandButton>
              <Needs permission="manage">
                <a class="button" href={`#${path}/edit`}>
                  Edit
                </a>
              </Needs>
              <Needs permission="manage">
                <a class="button" href={`#/sales/new?copy=${id}`}>
                  Copy
                </a>
              </Needs>
              <a class="button" href={`#/orders?saleId=${id}`}>
                Orders
              </a>
              {takesEntries(shown) && (
                <a class="button" href={`#/entries?saleId=${id}`}>
                  Entries
                </a>
              )}
              {shown.rehearsal && may('readMoney') && (
                <a class="button" href={`#/payments?saleId=${id}`}>
                  Payments
                </a>
              )}
            </Heading>
            <Alert problem={action.problem} />
            <StatusNotices status={status.value} />
            <p class="row soft">
              <span role="status">
                <Badge code={shown.state} />
              </span>
              {formatMoney(shown.price, shown.currency)} · from {formatTime(shown.startsAt)}
              {shown.endsAt && ` to ${formatTime(shown.endsAt)}`}
              {!shown.listed && ' · unlisted'}
            </p>
            {shown.campaign !== null && <CampaignNotice id={id} campaign={shown.campaign} />}
            <Facts
              large
              of={[
                ...unitFigures(shown),
                ['Orders a second', currentRate(freshPulse, 'orders')],
                ['Refusals a second', currentRate(freshPulse, 'refusals')],
                ...(gated ? roomFigures(freshRoom) : []),
              ]}
            />
            {takesEntries(shown) && <EntryFigures sale={shown} />}
            {pulse.value && !freshPulse && !pulse.problem && (
              <p class="notice warn">The charts have stopped, and are waiting for new figures.</p>
            )}
            <Alert problem={pulse.problem}>The charts have stopped.</Alert>
            {pulse.value && <SaleCharts sale={shown} pulse={pulse.value} live={Boolean(freshSale && freshPulse)} />}
          </>
        )}
      </Loaded>
      {sale.problem?.code !== 'not_found' && (
        <>
          <h2>The pipeline</h2>
          <div class="panels">
            {freshPulse && <SalePanels pulse={freshPulse} />}
            <HealthPanels status={status} />
          </div>
          <div class="halves">
            <AuditCard path={path} />
            <Needs permission="manage">
              <section class="card stack">
                <h2>Stock</h2>
                <p class="soft">Units come from the item's supply.</p>
                <Restock path={path} onDone={() => sale.reload()} />
              </section>
            </Needs>
          </div>
          <Needs permission="readActions">
            <h2>Action log</h2>
            <ActionLog target={id} currency={sale.value?.currency} />
          </Needs>
        </>
      )}
    </>
  );
}

function roomFigures(room: WaitingRoom | undefined): [string, string][] {
  return [
    ['In the waiting room', room ? formatCount(room.waiting) : '–'],
    ['Passes out', room ? formatCount(room.passesOut) : '–'],
  ];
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
      <p class="soft">Checks this sale's orders and stock against the promises. It is safe during a rush.</p>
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
