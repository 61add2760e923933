import type { VNode } from 'preact';
import { formatCount, inWords, plural } from '../shared/format.ts';
import { useLoad } from '../shared/loading.ts';
import { Badge, Loaded } from '../shared/parts.tsx';
import { admin, type Pulse, type Status } from './admin.ts';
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

/** It loads by itself, as it matters most when a server is away and nothing else loads. */
export function HealthPanels(): VNode {
  const status = useLoad(() => admin<Status>('GET', '/status'), [], 1000);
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
            of={[
              ['MySQL', <Badge key="mysql" code={servers.mysql} />],
              ['Redis', <Badge key="redis" code={servers.redis} />],
              ['Broker', <Badge key="broker" code={servers.broker} />],
            ]}
          />
        </>
      )}
    </Loaded>
  );
}
