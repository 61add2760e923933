import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { plural } from '../shared/format.ts';
import { useAction } from '../shared/loading.ts';
import { Alert } from '../shared/parts.tsx';
import { admin, api, saveAsFile } from './admin.ts';
import { CommandButton } from './command-button.tsx';

export function BuyerData({ buyerId, onErased }: { buyerId: string; onErased(this: void): void }): VNode {
  const action = useAction();
  const [news, setNews] = useState('');
  const json = { buyerId };
  async function erase(): Promise<void> {
    const { orders, entries } = await admin<{ orders: number; entries: number }>('POST', '/buyers/erase', {
      json,
    }).finally(onErased);
    setNews(
      orders + entries > 0
        ? `The buyer is erased from ${plural(orders, 'order')}, and from all other records.`
        : 'Nothing is held on this buyer.',
    );
  }
  return (
    <section class="card stack">
      <h2>This buyer's data</h2>
      <div class="row">
        <CommandButton
          needs="serveBuyers"
          action={action}
          act={async () => saveAsFile(await api.fetch('POST', '/v1/admin/buyers/export', { json }), 'buyer.json')}
        >
          Export as JSON
        </CommandButton>
        <CommandButton
          needs="manage"
          action={action}
          ask={`Erase ${buyerId} from every record? This cannot be undone.`}
          act={erase}
        >
          Erase this buyer
        </CommandButton>
      </div>
      <Alert problem={action.problem} />
      <p role="status" class={news ? 'notice good' : 'unseen'}>
        {news}
      </p>
    </section>
  );
}
