import type { VNode } from 'preact';
import type { Order } from '../../client/index.ts';
import { addressText } from '../../domain/shipping.ts';

export function Tracking({ shipping }: Pick<Order, 'shipping'>): VNode {
  const { name, address, carrier, trackingNumber, trackingUrl } = shipping ?? {};
  const parcel = [carrier, trackingNumber].filter(Boolean).join(' ');
  return (
    <>
      {address && (
        <p class="soft">
          Ships to {[name, addressText(address)?.replaceAll(/[\r\n]+/g, ', ')].filter(Boolean).join(', ')}
        </p>
      )}
      {(parcel || trackingUrl) && (
        <p>
          Tracking:{' '}
          {trackingUrl ? (
            <a href={trackingUrl} target="_blank" rel="noreferrer">
              {parcel || 'Follow the parcel'}
            </a>
          ) : (
            parcel
          )}
        </p>
      )}
    </>
  );
}
