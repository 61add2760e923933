import type { VNode } from 'preact';
import { formatCount, formatTime } from '../shared/format.ts';
import { useAction, useList } from '../shared/loading.ts';
import { Alert, Heading, Listed } from '../shared/parts.tsx';
import { admin, type FailingWebhook, list } from './admin.ts';
import { CommandButton } from './command-button.tsx';
import { StatusNotices, useStatus } from './status.tsx';
import { Table } from './table.tsx';

export function WebhooksPage(): VNode {
  const failing = useList(list<FailingWebhook>('/failing-webhooks'), [], 2000);
  const action = useAction();
  const status = useStatus(2000);
  return (
    <>
      <Heading title="Failing webhooks">
        <CommandButton
          primary
          needs="manage"
          action={action}
          disabled={!failing.value?.data.length}
          act={() => admin('POST', '/failing-webhooks/retry').finally(() => failing.reload())}
        >
          Send them again now
        </CommandButton>
        {status.value?.webhooksPausedAt && (
          <CommandButton
            needs="manage"
            action={action}
            act={() => admin('POST', '/webhooks/resume').finally(() => status.reload())}
          >
            Resume webhooks
          </CommandButton>
        )}
      </Heading>
      <StatusNotices status={status.value} />
      <Alert problem={action.problem} />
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
