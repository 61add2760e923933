import { CATALOGUE, Refusal, type RefusalCode } from '../domain/refusal.ts';

function toJson({ code, detail, errors, saleId }: Refusal): string {
  const { status, title } = CATALOGUE[code];
  return JSON.stringify({
    type: `urn:doorbuster:problem:${code}`,
    title,
    status,
    code,
    detail: detail ?? title,
    errors,
    saleId,
  });
}

const CODES = Object.keys(CATALOGUE) as RefusalCode[];

/** A refusal with nothing to add to its code. */
export const PLAIN = Object.fromEntries(CODES.map((code) => [code, new Refusal(code)])) as Record<RefusalCode, Refusal>;

const PLAIN_JSON = new Map(Object.values(PLAIN).map((refusal) => [refusal.code, toJson(refusal)]));

/** An RFC 9457 problem. */
export function problemJson(refusal: Refusal): string {
  return (
    (refusal.detail === undefined && refusal.saleId === undefined && PLAIN_JSON.get(refusal.code)) || toJson(refusal)
  );
}
