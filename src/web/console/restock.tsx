import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { v4 } from 'uuid';
import { plural } from '../shared/format.ts';
import { admin } from './admin.ts';
import { Field, Form } from './form.tsx';

/** The key stays until a restock succeeds, so one whose answer was lost can be sent again. */
export function Restock({ path, onDone }: { path: string; onDone(this: void): void }): VNode {
  const [{ key, news }, setLast] = useState(() => ({ key: v4(), news: '' }));
  return (
    <>
      <Form
        key={key}
        inline
        label="Restock"
        save={async (entries) => {
          const quantity = entries.number('quantity');
          await admin('POST', `${path}/restock`, { json: { quantity }, headers: { 'Idempotency-Key': key } });
          setLast({
            key: v4(),
            news: `${quantity > 0 ? 'Added' : 'Took away'} ${plural(Math.abs(quantity), 'unit')}.`,
          });
          onDone();
        }}
      >
        <Field name="quantity" label="Units to add" type="number" required hint="Below 0 takes units away." />
      </Form>
      <p role="status" class={news ? 'notice good' : 'unseen'}>
        {news}
      </p>
    </>
  );
}
