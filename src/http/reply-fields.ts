// The kinds of value that replies carry. Each feature builds its reply schemas from these.
import { z } from 'zod';
import { CATALOGUE, type RefusalCode } from '../domain/refusal.ts';

export const id = z.string();
export const timeText = z.string().meta({ format: 'date-time' });
/** Takes a `Date` too. */
export const time = z.preprocess((value) => (value instanceof Date ? value.toISOString() : value), timeText);
export const count = z.int();
export const money = z.int().describe('In minor units.');
export const code = z.enum(Object.keys(CATALOGUE) as RefusalCode[]);

export function listOf<Row extends z.ZodType>(
  row: Row,
): z.ZodObject<{ data: z.ZodArray<Row>; next: z.ZodNullable<z.ZodString> }> {
  return z.object({ data: z.array(row), next: z.string().nullable() });
}

export const problemSchema = z
  .object({
    type: z.string(),
    title: z.string(),
    status: count,
    code,
    detail: z.string(),
    errors: z.array(z.object({ field: z.string(), message: z.string() })).optional(),
    saleId: id.optional().describe('For a cart, the sale of the line at fault.'),
  })
  .meta({ id: 'Problem' });
