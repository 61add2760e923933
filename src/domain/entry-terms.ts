// What may change on a sale that has a draw or a waiting list.
import { hasDrawClosed, isDrawOpen, takesEntries } from './draw.ts';
import { Refusal } from './refusal.ts';
import { hasEnded, type Sale } from './sale.ts';

function refuse(field: string, message: string): Refusal {
  return new Refusal('has_entries', `${field}: ${message}`, [{ field, message }]);
}

function refuseClosingTime(sale: Sale, before: Sale | undefined, now: number): Refusal | undefined {
  const { draw, startsAt, endsAt } = sale;
  if (!draw) return undefined;
  const field = 'draw.closesAt';
  const [closesAt, was] = [draw.closesAt.getTime(), before?.draw?.closesAt.getTime()];
  if (before && closesAt !== was) {
    if (hasDrawClosed(before, now)) return Refusal.invalid({ field, message: 'cannot change, as the draw has closed' });
    if (before.entries.later > 0) return refuse('draw', 'cannot be added to a sale whose waiting list has had entries');
    if (was !== undefined && closesAt < was && before.entries.waiting > 0) {
      return refuse(field, `can only move later than ${new Date(was).toISOString()}, as the draw has entries`);
    }
  }
  // A sale that was ended before its draw closed can still be changed in other ways.
  const isUnchanged =
    closesAt === was && +startsAt === Number(before?.startsAt) && Number(endsAt) === Number(before?.endsAt);
  if (isUnchanged) return undefined;
  const message =
    (draw.closesAt <= startsAt && `must be after the start, ${startsAt.toISOString()}`) ||
    (endsAt && draw.closesAt >= endsAt && `must be before the end, ${endsAt.toISOString()}`) ||
    (closesAt !== was && closesAt <= now && 'must be in the future');
  return message ? Refusal.invalid({ field, message }) : undefined;
}

function refuseRemoval(sale: Sale, before: Sale, now: number): Refusal | undefined {
  if (hasEnded(before, now)) return undefined;
  const { waiting, inDraw } = before.entries;
  const message = 'cannot be removed, as it has entries. End the sale first';
  if (before.draw && !sale.draw && inDraw > 0) return refuse('draw', message);
  return waiting > 0 && !takesEntries(sale) ? refuse(before.waitlist ? 'waitlist' : 'draw', message) : undefined;
}

function refuseWhileWaiting(sale: Sale, before: Sale, now: number): Refusal | undefined {
  const { waiting } = before.entries;
  if (waiting === 0) return undefined;
  if (hasEnded(before, now) && !hasEnded(sale, now)) {
    return refuse('endsAt', `cannot move until ${waiting} entries have been marked as lost. Try again shortly`);
  }
  // An entry's price, its line, its code and its person all depend on these two.
  const field = (['currency', 'campaign'] as const).find((each) => sale[each] !== before[each]);
  return field && refuse(field, `cannot change while ${waiting} entries are waiting`);
}

export function refuseEntryTerms(sale: Sale, before: Sale | undefined, now: number): Refusal | undefined {
  return (
    refuseClosingTime(sale, before, now) ??
    (before && (refuseRemoval(sale, before, now) ?? refuseWhileWaiting(sale, before, now)))
  );
}

/** Adding a capacity would join the lines of these sales, and removing it would split theirs. */
export function refuseLineChange(sales: readonly Sale[], now: number): Refusal | undefined {
  if (!sales.some((sale) => sale.entries.waiting > 0 && !isDrawOpen(sale, now))) return undefined;
  return refuse('capacity', 'can be raised or lowered, but not added or removed, while entries wait in line');
}
