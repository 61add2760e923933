import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Role } from '../../domain/roles.ts';
import { formatTime, inWords } from '../shared/format.ts';
import { useAction, useList } from '../shared/loading.ts';
import { Heading, Listed } from '../shared/parts.tsx';
import { admin, list, type StaffKey } from './admin.ts';
import { CommandButton, RefusalNotice } from './command-button.tsx';
import { Field, Form } from './form.tsx';
import { Table } from './table.tsx';

const ROLE_CHOICES: [Role, string][] = [
  ['viewer', 'Viewer: reads only'],
  ['support', 'Support: orders, refunds and buyers'],
  ['warehouse', 'Warehouse: ships and restocks'],
  ['payments', 'Payments: records payments and refunds'],
  ['metrics', 'Metrics: the status and metrics only'],
  ['manager', 'Manager: all but keys'],
  ['owner', 'Owner: all'],
];

function describeEnd({ expiresAt, revokedAt }: StaffKey): string {
  if (revokedAt) return `Revoked ${formatTime(revokedAt)}`;
  return expiresAt ? formatTime(expiresAt) : 'Never';
}

export function KeysPage(): VNode {
  const keys = useList(list<StaffKey>('/keys'), [], 5000);
  const action = useAction();
  const [made, setMade] = useState<StaffKey & { token: string }>();
  return (
    <>
      <Heading title="Keys" />
      <p class="soft">Give each person and each program a key of its own. Its name goes into the action log.</p>
      <Form
        key={made?.id}
        label="Make key"
        save={async (values) => {
          const json = { name: values.text('name'), role: values.choice('role'), expiresAt: values.time('expiresAt') };
          values.check();
          setMade(await admin<typeof made>('POST', '/keys', { json }).finally(() => keys.reload()));
        }}
      >
        <Field name="name" label="Name" required />
        <Field name="role" label="Role" choices={ROLE_CHOICES} />
        <Field name="expiresAt" label="Expires" type="time" hint="Empty means never." />
      </Form>
      <p role="status" class={made ? 'notice good' : 'unseen'}>
        {made && (
          <>
            Copy the token of {made.name} now, as it is not shown again: <code>{made.token}</code>
          </>
        )}
      </p>
      <Listed from={keys} empty="There are no keys yet.">
        {(rows) => (
          <Table
            label="Keys"
            rows={rows}
            keyOf={({ id }) => id}
            columns={[
              ['Name', ({ name }) => <a href={`#/actions?${new URLSearchParams({ actor: name })}`}>{name}</a>],
              ['Role', ({ role }) => inWords(role)],
              ['Ends', describeEnd],
              [
                'Action',
                ({ id, name, revokedAt }) =>
                  !revokedAt && (
                    <CommandButton
                      needs="manageKeys"
                      action={action}
                      ask={`Revoke the key ${name}? This cannot be undone.`}
                      act={() => admin('POST', `/keys/${id}/revoke`).finally(() => keys.reload())}
                    >
                      Revoke
                    </CommandButton>
                  ),
                'number',
              ],
            ]}
          />
        )}
      </Listed>
      <RefusalNotice of={action} />
    </>
  );
}
