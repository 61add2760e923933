// The Stripe page of each order or cart that has one. A purchase has at most one row, and so one open page.
import { claimDue } from './claim-due.ts';
import type { Session } from './session.ts';

export interface Checkout {
  /** A cart, or an order that is in none. */
  purchaseId: string;
  id: string;
  orderId: string;
  /** `processing`: the buyer has paid in a way that settles later. */
  status: 'creating' | 'open' | 'processing';
  /** JSON. */
  request: string;
  sessionId: string | null;
  url: string | null;
  ageSeconds: number;
  /** Whether its order can still be paid in time. */
  isWanted: boolean;
}

export type CheckoutName = Pick<Checkout, 'purchaseId' | 'id'>;

const FIRST_CHECK_SECONDS = 10;
/** It sorts before every other time, so such a page is ended before any other is checked. */
const AT_ONCE = "'2000-01-01'";

export async function readCheckouts(session: Session, purchaseIds: string[]): Promise<Checkout[]> {
  return session.query(
    `SELECT purchase_id AS purchaseId, id, order_id AS orderId, status, request, session_id AS sessionId, url,
       TIMESTAMPDIFF(SECOND, created_at, NOW(3)) AS ageSeconds,
       EXISTS (SELECT 1 FROM orders WHERE orders.id = order_id AND orders.status = 'unpaid') AS isWanted
     FROM checkouts WHERE purchase_id IN (?)`,
    [purchaseIds],
  );
}

/** Resolves to the purchase's checkout, which is another if there was one already. */
export async function ensureCheckout(
  session: Session,
  { purchaseId, id, orderId, request }: CheckoutName & Pick<Checkout, 'orderId' | 'request'>,
): Promise<Checkout | undefined> {
  const [, [checkout]] = await Promise.all([
    session.execute(
      `INSERT INTO checkouts (purchase_id, id, order_id, status, request, created_at, next_check_at)
       VALUES (?, ?, ?, 'creating', ?, NOW(3), NOW(3) + INTERVAL ? SECOND) ON DUPLICATE KEY UPDATE id = id`,
      [purchaseId, id, orderId, request, FIRST_CHECK_SECONDS],
    ),
    readCheckouts(session, [purchaseId]),
  ]);
  return checkout;
}

/** Resolves to the checkout as it then is. If its order has ended meanwhile, the page is ended at once. */
export async function markOpen(
  session: Session,
  { purchaseId, id }: CheckoutName,
  sessionId: string,
  url: string,
): Promise<Checkout | undefined> {
  const [, [checkout]] = await Promise.all([
    session.execute(
      "UPDATE checkouts SET status = 'open', session_id = ?, url = ? WHERE purchase_id = ? AND id = ? AND status = 'creating'",
      [sessionId, url, purchaseId, id],
    ),
    readCheckouts(session, [purchaseId]),
  ]);
  if (checkout && !checkout.isWanted) await hastenCheckouts(session, [purchaseId]);
  return checkout;
}

export function markProcessing(
  session: Session,
  { purchaseId, id }: CheckoutName,
  sessionId: string,
): Promise<unknown> {
  return session.execute(
    "UPDATE checkouts SET status = 'processing', session_id = ? WHERE purchase_id = ? AND id = ?",
    [sessionId, purchaseId, id],
  );
}

/** A page that has been shown to the buyer meanwhile stays. */
export function abandonCheckout(session: Session, { purchaseId, id }: CheckoutName): Promise<unknown> {
  return session.execute("DELETE FROM checkouts WHERE purchase_id = ? AND id = ? AND status = 'creating'", [
    purchaseId,
    id,
  ]);
}

export async function deleteCheckouts(session: Session, checkouts: CheckoutName[]): Promise<void> {
  if (checkouts.length === 0) return;
  await session.execute('DELETE FROM checkouts WHERE purchase_id IN (?) AND id IN (?)', [
    checkouts.map(({ purchaseId }) => purchaseId),
    checkouts.map(({ id }) => id),
  ]);
}

/** Has the worker look at the open pages of these purchases next. */
export async function hastenCheckouts(session: Session, purchaseIds: string[]): Promise<void> {
  if (purchaseIds.length === 0) return;
  await session.execute(
    `UPDATE checkouts FORCE INDEX (PRIMARY) SET next_check_at = ${AT_ONCE} WHERE purchase_id IN (?) AND status = 'open'`,
    [purchaseIds],
  );
}

export function claimCheckouts(session: Session, limit: number): Promise<Checkout[]> {
  const rows = { table: 'checkouts', key: 'purchase_id', dueAt: 'next_check_at', since: 'created_at' };
  return claimDue(session, rows, limit, (ids) => readCheckouts(session, ids));
}
