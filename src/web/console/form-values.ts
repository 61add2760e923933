import { Problem } from '../../client/api.ts';
import { parseMoney } from '../shared/money.ts';
import { parseCount } from '../shared/typed-numbers.ts';

/** For an input of type datetime-local, in the browser's own zone. */
export function toLocalTime(isoTime: string | null | undefined): string {
  if (!isoTime) return '';
  const time = new Date(isoTime);
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

/** Where clocks change, a local time may not exist, or may come twice. */
export function fromLocalTime(typed: string): { isoTime: string } | { fault: string } {
  // The input takes "27" as the year 0027, and up to six digits.
  if (/^(0|\d{5})/.test(typed)) return { fault: 'Write the year with four digits.' };
  const time = new Date(typed).getTime();
  const isTyped = (moment: number): boolean => toLocalTime(new Date(moment).toISOString()).startsWith(typed);
  if (Number.isNaN(time) || !isTyped(time)) return { fault: 'That time does not exist in your time zone.' };
  const twice = [30, 60, 120].some((minutes) => isTyped(time + minutes * 60_000));
  return twice
    ? { fault: 'That time comes twice, as the clocks go back. Choose another.' }
    : { isoTime: new Date(time).toISOString() };
}

export function toTypedOptions(options: Record<string, string>): string {
  return Object.entries(options)
    .map((option) => option.join(': '))
    .join('\n');
}

/** What was typed into a form, as the API wants it. An empty field is null. Faults are gathered until `check`. */
export class FormValues {
  readonly #data: FormData;
  readonly #errors: Problem['errors'] = [];

  constructor(data: FormData) {
    this.#data = data;
  }

  /** Untrimmed: ids compare byte for byte. */
  choice(field: string): string | null {
    return this.#data.get(field) as string | null;
  }

  /** Text that was not touched stays `before`, with its spaces and its kind of line breaks. */
  text(field: string, before?: string | null): string | null {
    const typed = this.choice(field) ?? '';
    if (typeof before === 'string' && typed.replaceAll(/\r\n?/g, '\n') === before.replaceAll(/\r\n?/g, '\n'))
      return before;
    return typed.trim() || null;
  }

  flag(field: string): boolean {
    return this.#data.has(field);
  }

  count(field: string): number | null {
    const text = this.text(field);
    if (text === null) return null;
    const read = parseCount(text);
    return 'fault' in read ? this.#fault(field, read.fault) : read.count;
  }

  money(field: string, currency: string): number | null {
    const text = this.text(field);
    if (text === null) return null;
    const read = parseMoney(text, currency);
    return 'fault' in read ? this.#fault(field, read.fault) : read.minorUnits;
  }

  /** A time that was not touched stays `before`, to the millisecond. */
  time(field: string, before?: string | null): string | null {
    const text = this.text(field);
    if (text === null) return null;
    if (before && toLocalTime(before) === `${text}:00`.slice(0, 19)) return before;
    const read = fromLocalTime(text);
    return 'fault' in read ? this.#fault(field, read.fault) : read.isoTime;
  }

  json(field: string): unknown {
    try {
      return JSON.parse(this.text(field) ?? 'null');
    } catch {
      return this.#fault(field, 'Write JSON, such as {"tier": "gold"}.');
    }
  }

  /** One "name: value" on each line. Options that were not touched stay `before`, even if a name holds a colon. */
  options(field: string, before: Record<string, string> = {}): Record<string, string> | null {
    const text = this.text(field, toTypedOptions(before)) ?? '';
    if (text === toTypedOptions(before)) return before;
    const lines = text.split(/[\r\n]+/).filter((line) => line.trim());
    const pairs = lines.map(
      (line) =>
        /^([^:：]*)[:：](.*)$/
          .exec(line)
          ?.slice(1)
          .map((part) => part.trim()) ?? [''],
    );
    if (pairs.some((pair) => !pair.every(Boolean)))
      return this.#fault(field, 'Write a name, a colon and a value on each line, such as "Size: 42".');
    const options = Object.fromEntries(pairs);
    return Object.keys(options).length < pairs.length ? this.#fault(field, 'Give each name only once.') : options;
  }

  check(): void {
    if (this.#errors.length > 0) throw new Problem({ code: 'invalid_request', errors: this.#errors });
  }

  #fault(field: string, message: string): null {
    this.#errors.push({ field, message });
    return null;
  }
}

/** Only what differs, so that a save does not undo what another operator changed meanwhile. */
export function changesFrom(before: object, after: object): object {
  return Object.fromEntries(
    Object.entries(after).filter(
      ([name, value]) => JSON.stringify(value) !== JSON.stringify(Reflect.get(before, name)),
    ),
  );
}
