export type ClaimValue = string | number | boolean;
export type ClaimRequirement = ClaimValue | { anyOf: ClaimValue[] } | { allOf: ClaimValue[] };

/** OAuth gives these claims as one text with spaces between its values. Microsoft's logins use the second name. */
const LISTS_OF_WORDS = ['scope', 'scp'];

/**
 * The values at a dotted path, with lists flattened. A name may itself hold dots, as the URLs do with which Auth0
 * names claims, so the longest name that the token has is taken first.
 */
function valuesAt(holder: unknown, path: string): unknown[] {
  if (Array.isArray(holder)) return holder.flatMap((entry) => valuesAt(entry, path));
  if (typeof holder !== 'object' || holder === null) return [];
  for (let end = path.length; end > 0; end = path.lastIndexOf('.', end - 1)) {
    const name = path.slice(0, end);
    if (!Object.hasOwn(holder, name)) continue;
    const value = (holder as Record<string, unknown>)[name];
    return end === path.length ? [value].flat() : valuesAt(value, path.slice(end + 1));
  }
  return [];
}

function wordsOf(value: unknown): unknown[] {
  return typeof value === 'string' ? (value.match(/\S+/g) ?? [value]) : [value];
}

function meets(claims: Record<string, unknown>, name: string, requirement: ClaimRequirement): boolean {
  const split = LISTS_OF_WORDS.includes(name) ? wordsOf : (value: unknown): unknown[] => [value];
  const held = valuesAt(claims, name).flatMap(split);
  const isHeld = (value: ClaimValue): boolean => split(value).every((part) => held.includes(part));
  if (typeof requirement !== 'object') return isHeld(requirement);
  return 'anyOf' in requirement ? requirement.anyOf.some(isHeld) : requirement.allOf.every(isHeld);
}

const PHONE_NUMBER = /^\+?[\d ().-]+$/;

/**
 * The value of a claim that identifies a person, or undefined unless the token has exactly one text or whole number
 * there. Logins often keep such values as they were typed, so letter case and a phone number's punctuation are dropped.
 */
export function identityIn(claims: Record<string, unknown>, name: string): string | undefined {
  const [value, second] = valuesAt(claims, name);
  if (second !== undefined || (typeof value !== 'string' && !Number.isSafeInteger(value))) return undefined;
  const text = String(value).normalize('NFKC').trim().toLowerCase();
  return (PHONE_NUMBER.test(text) ? text.replaceAll(/\D/g, '') : text) || undefined;
}

/** A claim that is a list, such as `roles`, need only hold the required values. */
export function meetsAll(claims: Record<string, unknown>, required: Record<string, ClaimRequirement>): boolean {
  return Object.entries(required).every(([name, requirement]) => meets(claims, name, requirement));
}
