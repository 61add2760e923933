import { stringify } from 'csv-stringify/sync';
import type { Context } from 'koa';
import type { Page, PageRequest } from '../../db/session.ts';
import { CsvFile } from './bodies.ts';

/** A download holds one page in memory, and an order may have 8 KB of metadata. */
const ROWS_A_PAGE = 500;
/**
 * Where a formula could begin, other than at the first character: after spaces that an import trims, or after a
 * semicolon. A spreadsheet that splits at semicolons takes our quotes, in the middle of its cell, for plain text.
 */
const BEFORE_HIDDEN_FORMULA = /(?:^(?=\s)|;)(?=[\s"]*[-=+@－＝＋＠])/g;

export interface CsvSource {
  name: string;
  columns: string[];
  readPage(request: PageRequest): Promise<Page<object>>;
}

export function wantsCsv(ctx: Context): boolean {
  ctx.vary('Accept');
  return ctx.accepts('json', 'csv') === 'csv';
}

/** JSON has an escape for the semicolon, so the value reads back unchanged. */
export function jsonCell(value: unknown): string | null {
  return value === null ? null : JSON.stringify(value).replace(BEFORE_HIDDEN_FORMULA, '\\u003b');
}

function toCsv(rows: object[], columns: string[], first: boolean): string {
  return stringify(rows, {
    columns,
    header: first,
    // Without the mark, Excel reads UTF-8 as the system's code page.
    bom: first,
    record_delimiter: 'windows',
    quoted_string: true,
    escape_formulas: true,
    cast: { boolean: String, string: (text) => text.replace(BEFORE_HIDDEN_FORMULA, (before) => `${before}'`) },
  });
}

/**
 * Every row, unless the request names a limit. It reads a page at a time, as fast as the client takes them, and holds
 * no connection in between.
 */
export function pagedCsv(ctx: Context, source: CsvSource, { after, limit, sort }: PageRequest): CsvFile {
  let left = ctx.query.limit ? limit : Number.POSITIVE_INFINITY;
  let cursor = after;

  /** A function of its own, so that the rows are not kept while the client reads their text. */
  async function readPage(): Promise<Buffer> {
    const first = cursor === after;
    const request = { after: cursor, sort, limit: Math.min(left, ROWS_A_PAGE) };
    const { data, next } = await source.readPage(request);
    left = next ? left - request.limit : 0;
    cursor = next ?? undefined;
    return Buffer.from(toCsv(data, source.columns, first));
  }

  async function* pages(): AsyncGenerator<Buffer> {
    while (left > 0) yield await readPage();
  }
  return new CsvFile(source.name, pages());
}
