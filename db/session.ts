import type { Knex } from 'knex';
import type { Connection, ResultSetHeader } from 'mysql2';
import { countThatFit } from '../src/infra/count-that-fit.ts';

type Scalar = string | number | boolean | Date | null;
export type Value = Scalar | readonly Scalar[] | readonly (readonly Scalar[])[];

/** Statements share a packet up to this many characters, which keeps it below the servers' `max_allowed_packet`. */
const PACKET_CHARACTERS = 2_000_000;

interface Statement {
  sql: string;
  resolve: (result: unknown) => void;
  reject: (error: Error) => void;
}

export interface PageRequest {
  limit: number;
  after?: string | undefined;
  sort?: 'oldest' | 'newest' | undefined;
}

export interface Page<T> {
  data: T[];
  next: string | null;
}

/**
 * One connection, for one piece of work. Statements made in the same tick travel as one packet and run in order,
 * up to the first that fails: in a rush each round trip waits for a whole turn of a busy event loop.
 */
export class Session {
  readonly #connection: Connection;
  readonly #knex: Knex;
  #unsent: Statement[] = [];
  #sending = false;
  #failure: Error | null = null;

  constructor(connection: Connection, knex: Knex) {
    this.#connection = connection;
    this.#knex = knex;
  }

  query<Row>(sql: string, values?: Value[]): Promise<Row[]> {
    return this.#run(sql, values) as Promise<Row[]>;
  }

  /** Resolves to the number of rows found, changed or not. */
  async execute(sql: string, values?: Value[]): Promise<number> {
    return ((await this.#run(sql, values)) as ResultSetHeader).affectedRows;
  }

  /** A page of `table` in the order of `key`. A filter that is undefined does not apply. */
  async page<Row>(
    source: { table: string; columns: string; key: string; keyOf(row: Row): string; condition?: string },
    filters: Record<string, Scalar | string[] | undefined>,
    { limit, after, sort }: PageRequest,
  ): Promise<Page<Row>> {
    const query = this.#knex
      .from(this.#knex.raw(source.table))
      .select(this.#knex.raw(source.columns))
      .whereRaw(source.condition ?? 'TRUE')
      .orderBy(source.key, sort === 'newest' ? 'desc' : 'asc')
      .limit(limit + 1);
    for (const [column, value] of Object.entries(filters)) {
      if (value !== undefined) query.whereIn(column, [value].flat());
    }
    if (after !== undefined) query.where(source.key, sort === 'newest' ? '<' : '>', after);
    const { sql, bindings } = query.toSQL();
    const rows = await this.query<Row>(sql, bindings as Value[]);
    const last = rows.length > limit ? rows[limit - 1] : undefined;
    return { data: rows.slice(0, limit), next: last ? source.keyOf(last) : null };
  }

  #run(sql: string, values?: Value[]): Promise<unknown> {
    return new Promise((resolve, reject) => {
      this.#unsent.push({ sql: values ? this.#connection.format(sql, values) : sql, resolve, reject });
      if (!this.#sending) void this.#send();
    });
  }

  async #send(): Promise<void> {
    this.#sending = true;
    await Promise.resolve();
    while (this.#unsent.length > 0) {
      const statements = this.#takePacket();
      // Nothing follows a failure: after a deadlock it would run outside the transaction.
      const results = this.#failure ? [] : await this.#sendPacket(statements);
      for (const [index, { resolve, reject }] of statements.entries()) {
        if (this.#failure) reject(this.#failure);
        else resolve(results[index]);
      }
    }
    this.#sending = false;
  }

  #takePacket(): Statement[] {
    const count = countThatFit(this.#unsent, PACKET_CHARACTERS, ({ sql }) => sql.length);
    return this.#unsent.splice(0, count);
  }

  #sendPacket(statements: Statement[]): Promise<unknown[]> {
    return new Promise((resolve) => {
      this.#connection.query(statements.map(({ sql }) => sql).join(';'), (error, results) => {
        this.#failure = error;
        resolve(statements.length === 1 ? [results] : (results as unknown[]));
      });
    });
  }
}

/** Groups keys whose values are alike, so that a thousand rows take a handful of UPDATEs. */
export function keysByValue<V>(entries: Iterable<readonly [string, V]>): [value: V, keys: string[]][] {
  const groups = new Map<unknown, [V, string[]]>();
  for (const [key, value] of entries) {
    const likeness = typeof value === 'object' ? JSON.stringify(value) : value;
    if (!groups.get(likeness)?.[1].push(key)) groups.set(likeness, [value, [key]]);
  }
  return [...groups.values()];
}
