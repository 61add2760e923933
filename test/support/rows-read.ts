import type { Session } from '../../db/session.ts';

/** Runs `work`, and gives its result with the sum of what it added to these counters of MySQL's. */
export async function withRowsRead<T>(session: Session, counters: string[], work: () => Promise<T>) {
  const count = async () => {
    const rows = await session.query<any>('SHOW SESSION STATUS WHERE Variable_name IN (?)', [counters]);
    return rows.reduce((sum: number, { Value }) => sum + Number(Value), 0);
  };
  const before = await count();
  const result = await work();
  return { result, rowsRead: (await count()) - before };
}
