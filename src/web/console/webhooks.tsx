import type { VNode } from 'preact';
import { formatCount, formatTime } from '../shared/format.ts';
import { useList } from '../shared/loading.ts';
import { ActionButton, Heading, Listed } from '../shared/parts.tsx';
import { admin, type FailingWebhook, list } from './admin.ts';
import { Table } from './table.tsx';

export function WebhooksPage(): VNode {
  const failing = useList(list<FailingWebhook>('/failing-webhooks'), [], 2000);
  return (
    <>
      <Heading title="Failing webhooks">
        {Boolean(failing.value?.data.length) && (
          <ActionButton primary act={() => admin('POST', '/failing-webhooks/retry').then(() => failing.reload())}>
            Send them again now
          </ActionButton>
        )}
      </Heading>
      <Listed from={failing} empty="No webhook is failing.">
        {(rows) => (
          <Table
            label="Failing webhooks"
            rows={rows}
            keyOf={({ eventId }) => eventId}
            columns={[
              ['Event', ({ eventId, type }) => `${eventId}: ${type}`],
              ['Last error', ({ lastError }) => lastError],
              ['Next attempt', ({ nextAttemptAt }) => (nextAttemptAt ? formatTime(nextAttemptAt) : 'Given up')],
              ['Failures', ({ failures }) => formatCount(failures), 'number'],
            ]}
          />
        )}
      </Listed>
    </>
  );
}
