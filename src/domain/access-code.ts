export interface AccessCode {
  /** As the operator gave it, or as it was generated. */
  code: string;
  uses: number;
  /** By orders and carts that are live, or that were paid for. */
  used: number;
  revoked: boolean;
}

/** A campaign's name and a normalised code, as one text for use in maps. */
export type CodeId = `${string}\n${string}`;

/** Spaces, invisible marks, and every kind of hyphen or dash, which word processors put in place of the plain one. */
const IGNORED = /[\s\p{Cf}\p{Pd}\u2212]/gu;

/** The form in which codes are compared. Letter case, spaces, hyphens and full-width letters do not matter. */
export function normaliseCode(typed: string): string {
  return typed.normalize('NFKC').replace(IGNORED, '').toUpperCase();
}

export function codeIdOf(campaign: string, code: string): CodeId {
  return `${campaign}\n${code}`;
}

export function partsOf(id: CodeId): [campaign: string, code: string] {
  return id.split('\n') as [string, string];
}
