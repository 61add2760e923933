import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Draw, Entry, PublicSale } from '../../client/index.ts';
import { formatCount } from '../shared/format.ts';
import { useLoad } from '../shared/loading.ts';
import { storage } from '../shared/page.ts';
import { ActionButton } from '../shared/parts.tsx';
import { shop } from './session.ts';

const store = storage('localStorage');

function keyOf(saleId: string): string {
  return `doorbuster:commitment:${saleId}`;
}

/** This browser keeps the first commitment that it sees while the seed is secret, and holds the shop to it. */
async function readDraw(saleId: string): Promise<Draw> {
  const draw = await shop.draw(saleId);
  if (draw.seed === null && !store.getItem(keyOf(saleId))) store.setItem(keyOf(saleId), draw.commitment);
  return draw;
}

/** Judged by its times, so that an entry which the shop has left out of the list is missed. */
function tookPart({ createdAt, endedAt }: Entry, { closesAt }: Draw): boolean {
  return createdAt < closesAt && !(endedAt && endedAt < closesAt);
}

/** What a draw has published, and a button that checks it. */
export function DrawProof({ sale, entry }: { sale: PublicSale; entry: Entry | undefined }): VNode | null {
  const { value: draw } = useLoad(() => readDraw(sale.id), [sale.id, sale.isDrawPending]);
  const [[text, tone], show] = useState(['', '']);

  async function check(): Promise<void> {
    const commitment = store.getItem(keyOf(sale.id)) ?? undefined;
    const { fault, entries, position } = await shop
      .verifyDraw(sale.id, {
        commitment,
        entryId: entry && draw && tookPart(entry, draw) ? entry.id : undefined,
        onProgress: (read, all) =>
          show([`Checking: ${formatCount(read)} of ${formatCount(all)} entries read…`, 'cool']),
      })
      .finally(() => show(['', '']));
    if (fault) return show([`This draw fails the check. ${fault}`, 'bad']);
    const which = commitment ? 'the commitment that this browser saw before the draw' : 'the commitment';
    const own = position ? ` Yours is number ${formatCount(position)}.` : '';
    show([
      `The draw checks out. The seed matches ${which}, and gives this order of its ${formatCount(entries)} entries.${own}`,
      'good',
    ]);
  }

  if (!draw) return null;
  return (
    <section class="card stack proof" aria-label="The draw">
      <h2>Anyone can check this draw</h2>
      <p class="small soft">
        A secret seed decides the order. The shop is bound to it by its SHA-256, and shows it after the draw.
      </p>
      <p class="small">
        Commitment <code>{draw.commitment}</code>
      </p>
      {draw.seed !== null && (
        <>
          <p class="small">
            Seed <code>{draw.seed}</code>
          </p>
          <div class="row">
            {isSecureContext ? (
              <ActionButton act={check}>Check the draw</ActionButton>
            ) : (
              <p>Open this page over https to check it here.</p>
            )}
          </div>
        </>
      )}
      <p role="status" class={text ? `notice ${tone}` : 'unseen'}>
        {text}
      </p>
    </section>
  );
}
