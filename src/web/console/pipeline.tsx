import type { VNode } from 'preact';
import { formatCount, inWords, plural } from '../shared/format.ts';
import type { Loading } from '../shared/loading.ts';
import { Badge, Heading, Loaded } from '../shared/parts.tsx';
import type { Pulse, Status } from './admin.ts';
import { SERVERS, useStatus } from './status.tsx';
import { Facts } from './table.tsx';

function counts(byCode: Record<string, number>): [string, string][] {
  return Object.entries(byCode).map(([code, count]) => [inWords(code), formatCount(count)]);
}

function Panel({ title, note, of }: { title: string; note: string; of: Parameters<typeof Facts>[0]['of'] }): VNode {
  return (
    <section class="card panel">
      <h3>{title}</h3>
      <p class="small soft">{note}</p>
      {of.length > 0 ? <Facts of={of} /> : <p class="soft">None</p>}
    </section>
  );
}

export function SalePanels({ pulse }: { pulse: Pulse }): VNode {
  return (
    <>
      <Panel title="Stock logs" note="This sale's" of={counts(pulse.stockLogs)} />
      <Panel title="Check-backs" note="Last two minutes" of={counts(pulse.checkBacks)} />
      <Panel title="Refusals" note="Last two minutes" of={counts(pulse.refusals)} />
    </>
  );
}

export function HealthPanels({ status }: { status: Loading<Status> }): VNode {
  return (
    <Loaded from={status}>
      {({ servers, consumers, queueDepth }) => (
        <>
          <Panel
            title="Consumers"
            note="How far behind"
            of={consumers.map(({ name, behind, lagMs }) => [
              inWords(name.replace('-', '_')),
              <span key={name} title={plural(behind, 'stock log')}>{`${(lagMs / 1000).toFixed(1)} s`}</span>,
            ])}
          />
          <Panel
            title="Servers"
            note={`${formatCount(queueDepth)} queued on this instance`}
            of={SERVERS.map(([server, name]) => [name, <Badge key={server} code={servers[server]} />])}
          />
        </>
      )}
    </Loaded>
  );
}

/** All that a key with the role `metrics` may see. */
export function StatusPage(): VNode {
  const status = useStatus(2000);
  return (
    <>
      <Heading title="Status" />
      <h2>The pipeline</h2>
      <div class="panels">
        <HealthPanels status={status} />
      </div>
    </>
  );
}
