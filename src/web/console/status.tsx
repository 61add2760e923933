import type { VNode } from 'preact';
import { formatTime } from '../shared/format.ts';
import { type Loading, useLoad } from '../shared/loading.ts';
import { admin, type Status } from './admin.ts';

export const SERVERS: [keyof Status['servers'], string][] = [
  ['mysql', 'MySQL'],
  ['redis', 'Redis'],
  ['broker', 'Broker'],
];

/** It loads by itself, as it matters most when a server is down and nothing else loads. */
export function useStatus(everyMs: number): Loading<Status> {
  return useLoad(() => admin<Status>('GET', '/status'), [], everyMs);
}

function linkTo({ kind, id }: Status['locked'][number]): string {
  return kind === 'item' ? `#/items/edit?${new URLSearchParams({ sku: id })}` : `#/${kind}s/${id}`;
}

/** The servers that are down, and the rows that stay locked. */
export function StatusNotices({ status }: { status: Status | undefined }): VNode | null {
  if (!status) return null;
  const { servers, problems, locked } = status;
  return (
    <>
      {SERVERS.filter(([server]) => servers[server] === 'down').map(([server, name]) => (
        <p key={server} class="notice bad" role="alert">
          <b>{name} is down.</b> {problems.find((problem) => problem.server === server)?.detail}
        </p>
      ))}
      {status.webhooksPausedAt && (
        <p class="notice warn" role="alert">
          <b>Webhooks are paused</b> since {formatTime(status.webhooksPausedAt)}, as the receiver answered 410. No event
          is lost. <a href="#/webhooks">See the webhooks</a>
        </p>
      )}
      {locked.length > 0 && (
        <div class="notice bad" role="alert">
          <b>A transaction that was left open in MySQL is locking these. Commit it or end it.</b>
          <ul>
            {locked.map((row) => (
              <li key={linkTo(row)}>
                The {row.kind} <a href={linkTo(row)}>{row.id}</a>, since {formatTime(row.since)}
              </li>
            ))}
          </ul>
        </div>
      )}
    </>
  );
}
