import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { formatCount, plural } from '../shared/format.ts';
import { useAction, useList } from '../shared/loading.ts';
import { ActionButton, Listed } from '../shared/parts.tsx';
import { type AccessCode, admin, downloadCsv, list } from './admin.ts';
import { CommandButton, RefusalNotice } from './command-button.tsx';
import { EarlierAttempt, useCreate } from './create-once.tsx';
import { Field, Form } from './form.tsx';
import type { FormValues } from './form-values.ts';
import { Table } from './table.tsx';

/** So many codes of the greatest length fit in one request. Adding a code again changes nothing, so a retry is safe. */
const CODES_PER_REQUEST = 150;

/** `path` is the campaign's. */
export function AccessCodes({ path: campaignPath }: { path: string }): VNode {
  const path = `${campaignPath}/codes`;
  const [wanted, setWanted] = useState('');
  const codes = useList(list<AccessCode>(path, { code: wanted, limit: 20 }), [path, wanted], 5000);
  const [news, setNews] = useState('');
  const generation = useCreate<{ data: AccessCode[] }>(path);
  const revoking = useAction();

  function announce(count: number): void {
    setNews(`Added ${plural(count, 'code')}.`);
    codes.reload();
  }

  async function generate(values: FormValues): Promise<void> {
    setNews('');
    const json = { count: values.count('count'), uses: values.count('uses') };
    values.check();
    const added = await generation.send(json);
    if (!added) return;
    generation.startAnother();
    announce(added.data.length);
  }

  async function add(values: FormValues): Promise<void> {
    setNews('');
    const typed = (values.text('codes') ?? '').split(/[\r\n\t,;]+/).filter((code) => code.trim());
    const uses = values.count('uses');
    values.check();
    let count = 0;
    while (typed.length > 0) {
      count += (
        await admin<{ data: AccessCode[] }>('POST', path, { json: { codes: typed.splice(0, CODES_PER_REQUEST), uses } })
      ).data.length;
    }
    announce(count);
  }

  const setRevoked = (code: string, revoked: boolean): Promise<unknown> =>
    admin('PATCH', `${path}/${encodeURIComponent(code)}`, { json: { revoked } }).finally(() => codes.reload());

  return (
    <>
      <div class="row">
        <h2 class="push">Access codes</h2>
        <ActionButton act={() => downloadCsv(path, {}, 'codes.csv')}>Download codes</ActionButton>
      </div>
      <div class="halves">
        <section class="card stack">
          <h3>Generate codes</h3>
          <Form inline label="Generate" save={generate}>
            <Field name="count" label="How many" type="count" required hint="Up to 10,000 at a time." />
            <Field name="uses" label="Uses of each" type="count" required initial={1} />
            <EarlierAttempt of={generation} noun="set of codes">
              {({ data }) => `generated ${plural(data.length, 'code')}`}
            </EarlierAttempt>
          </Form>
        </section>
        <section class="card stack">
          <h3>Add your own</h3>
          <Form inline label="Add codes" save={add}>
            <Field
              name="codes"
              label="Codes"
              type="paragraphs"
              required
              hint="One on each line. A short code is easier to guess."
            />
            <Field name="uses" label="Uses of each code" type="count" required initial={1} />
          </Form>
        </section>
      </div>
      <p role="status" class={news ? 'notice good' : 'unseen'}>
        {news}
      </p>
      <Form inline label="Find code" save={async (values) => setWanted(values.text('code') ?? '')}>
        <Field name="code" label="Code" />
      </Form>
      <Listed from={codes} empty={wanted ? 'There is no such code.' : 'This campaign has no access codes.'}>
        {(rows) => (
          <Table
            label="Access codes"
            rows={rows}
            keyOf={({ code }) => code}
            columns={[
              ['Code', ({ code, revoked }) => (revoked ? <s>{code}</s> : code)],
              ['Used', ({ used, uses }) => `${formatCount(used)} of ${formatCount(uses)}`, 'number'],
              [
                'Action',
                ({ code, revoked }) => (
                  <CommandButton
                    needs="manage"
                    action={revoking}
                    ask={revoked ? `Allow ${code} again?` : `Revoke ${code}? Orders that were made with it stay.`}
                    act={() => setRevoked(code, !revoked)}
                  >
                    {revoked ? 'Allow again' : 'Revoke'}
                  </CommandButton>
                ),
                'number',
              ],
            ]}
          />
        )}
      </Listed>
      <RefusalNotice of={revoking} />
    </>
  );
}
