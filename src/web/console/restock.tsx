import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { plural } from '../shared/format.ts';
import { EarlierAttempt, useCreate } from './create-once.tsx';
import { Field, Form } from './form.tsx';

function describe(quantity: number): string {
  return `${quantity > 0 ? 'Added' : 'Took away'} ${plural(Math.abs(quantity), 'unit')}`;
}

export function Restock({ path, onDone }: { path: string; onDone(this: void): void }): VNode {
  const creation = useCreate<object, { quantity: number }>(`${path}/restock`);
  const [restocks, setRestocks] = useState(0);
  const [news, setNews] = useState('');
  return (
    <>
      <Form
        key={restocks}
        inline
        label="Restock"
        save={async (values) => {
          setNews('');
          const quantity = values.count('quantity') ?? 0;
          values.check();
          const restocked = await creation.send({ quantity });
          onDone();
          if (!restocked) return;
          setNews(`${describe(quantity)}.${creation.inDoubt ? ' That includes the attempt that got no answer.' : ''}`);
          setRestocks(restocks + 1);
          creation.startAnother();
        }}
      >
        <Field name="quantity" label="Units to add" type="signedCount" required hint="Below 0 takes units away." />
        <EarlierAttempt of={creation} noun="restock">
          {(_, { quantity }) => describe(quantity).toLowerCase()}
        </EarlierAttempt>
      </Form>
      <p role="status" class={news ? 'notice good' : 'unseen'}>
        {news}
      </p>
    </>
  );
}
