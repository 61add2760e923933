// What `doctor` reads of the server.
import type { ServerVariable } from './server-requirements.ts';
import type { Session } from './session.ts';

export interface ServerFacts {
  /** The global variables and status values, by their names in lower case. */
  values: Map<string, string>;
  /** Without the PROCESS privilege, MySQL shows none of them. */
  replicas: number;
  tablesWithoutInnoDb: string[];
}

export async function readServerFacts(session: Session): Promise<ServerFacts> {
  const [variables, status, dumps, tables] = await Promise.all([
    session.query<ServerVariable>('SHOW GLOBAL VARIABLES'),
    session.query<ServerVariable>('SHOW GLOBAL STATUS'),
    session.query("SELECT 1 FROM information_schema.processlist WHERE command LIKE 'Binlog Dump%'"),
    session.query<{ name: string }>(
      "SELECT table_name AS name FROM information_schema.tables WHERE table_schema = DATABASE() AND engine <> 'InnoDB'",
    ),
  ]);
  const values = new Map(
    [...variables, ...status].map(({ Variable_name, Value }) => [Variable_name.toLowerCase(), Value]),
  );
  const replicas = Math.max(dumps.length, Number(values.get('slaves_connected') ?? 0));
  return { values, replicas, tablesWithoutInnoDb: tables.map(({ name }) => name) };
}

/** Fails without the privilege, and changes nothing. */
export function tryUpdate(session: Session): Promise<unknown> {
  return session.execute('UPDATE orders SET quantity = quantity WHERE FALSE');
}
