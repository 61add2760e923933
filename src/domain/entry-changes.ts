import { type CodeId, codeIdOf } from './access-code.ts';
import { hasDrawClosed, isDrawOpen } from './draw.ts';
import type { Entry, EntryEnding, EntryStatus } from './entry.ts';
import type { EventType } from './event.ts';
import { emptyLine, type Line, lengthOf, lineIdOf } from './line.ts';
import type { Demand } from './line-stock.ts';
import { addTo, pushTo } from './maps.ts';
import type { EntryFigures, Sale } from './sale.ts';

const EVENT_OF: Record<EntryStatus, EventType> = {
  waiting: 'entry.created',
  won: 'entry.won',
  lost: 'entry.lost',
  rejected: 'entry.lost',
  withdrawn: 'entry.withdrawn',
};

/** An entry's row in line. `wanted` is its quantity, or 0 if it has ended. */
export interface Place {
  saleId: string;
  number: number;
  place: number;
  entryId: string;
  wanted: number;
}

export interface SaleChange {
  sale: Sale;
  line: LineChange;
  figures: EntryFigures;
  /** By quantity, what to add to the entries that wait for it. */
  demand: Map<number, number>;
  /** How many entries got each status. */
  statuses: Map<EntryStatus, number>;
}

export interface LineChange extends Line {
  vacated: number[];
}

/** What one transaction does to entries, with all the counts that follow from it, gathered for a few statements. */
export class EntryChanges {
  readonly added: Entry[] = [];
  readonly ended: Entry[] = [];
  readonly places: Place[] = [];
  /** By code, what to add to its `used`. */
  readonly codeUses = new Map<CodeId, number>();
  readonly events = new Map<EventType, string[]>();
  readonly sales = new Map<string, SaleChange>();
  readonly lines = new Map<string, LineChange>();
  readonly nowText: string;
  readonly #storedLines: readonly Line[];
  readonly #now: number;

  /** `lines` are as read under the locks of the sales and their campaigns. One that was never used may be missing. */
  constructor(lines: readonly Line[], now: number) {
    this.#storedLines = lines;
    this.#now = now;
    this.nowText = new Date(now).toISOString();
  }

  /** Puts a new entry in the sale's draw, or else at the back of its line. Returns its position there. */
  add(sale: Sale, entry: Entry): number | null {
    const change = this.#changeOf(sale);
    const { figures, line } = change;
    this.added.push(entry);
    this.#noteStatus(change, entry, 1);
    entry.inDraw = isDrawOpen(sale, this.#now);
    if (entry.inDraw) {
      figures.inDraw++;
      return null;
    }
    entry.number = figures.inDraw + ++figures.later;
    entry.place = ++line.lastPlace;
    this.place(sale, { number: entry.number, place: entry.place, entryId: entry.id, wanted: entry.quantity });
    // Until the draw has taken its places at the front, the position would be too good.
    return figures.drawStatus === 'closed' && figures.inDraw > 0 ? null : lengthOf(line);
  }

  /** Gives the entry as it then is. Its code's use comes back, and a winner's order takes it again. */
  end(sale: Sale, waiting: Entry, ending: EntryEnding): Entry {
    const change = this.#changeOf(sale);
    const entry = { ...waiting, ...ending, endedAt: this.nowText };
    this.ended.push(entry);
    this.#noteStatus(change, entry, -1);
    if (entry.place !== null) {
      addTo(change.demand, entry.quantity, -1);
      this.#vacate(change.line, entry.place);
    } else if (change.figures.drawStatus === 'open') {
      entry.inDraw = false;
      change.figures.inDraw--;
    }
    return entry;
  }

  place(sale: Sale, { number, place, entryId, wanted }: Omit<Place, 'saleId'>): void {
    const change = this.#changeOf(sale);
    this.places.push({ saleId: sale.id, number, place, entryId, wanted });
    if (wanted > 0) addTo(change.demand, wanted, 1);
    else this.#vacate(change.line, place);
  }

  /** For draws of one line that close together. Returns the first of the places that they take at its front. */
  beginDraws(sales: readonly Sale[]): number {
    const changes = sales.map((sale) => this.#changeOf(sale));
    for (const { figures, line } of changes) {
      figures.drawStatus = figures.inDraw > 0 ? 'placing' : 'drawn';
      line.firstPlace -= figures.inDraw;
    }
    return (changes[0] as SaleChange).line.firstPlace;
  }

  finishDraw(sale: Sale): void {
    this.#changeOf(sale).figures.drawStatus = 'drawn';
  }

  demandChanges(): Demand[] {
    return [...this.sales].flatMap(([saleId, { demand }]) =>
      Array.from(demand, ([quantity, entries]) => ({ saleId, quantity, entries })),
    );
  }

  #changeOf(sale: Sale): SaleChange {
    let change = this.sales.get(sale.id);
    if (change) return change;
    const id = lineIdOf(sale);
    const line = this.lines.get(id) ?? {
      ...(this.#storedLines.find((each) => each.id === id) ?? emptyLine(id)),
      vacated: [],
    };
    const figures = { ...sale.entries };
    if (figures.drawStatus === 'open' && hasDrawClosed(sale, this.#now)) figures.drawStatus = 'closed';
    change = { sale, line, figures, demand: new Map(), statuses: new Map() };
    this.lines.set(id, line);
    this.sales.set(sale.id, change);
    return change;
  }

  #noteStatus({ sale, figures, statuses }: SaleChange, { id, status, code }: Entry, waiting: 1 | -1): void {
    figures.waiting += waiting;
    addTo(statuses, status, 1);
    if (code !== null) addTo(this.codeUses, codeIdOf(sale.campaign as string, code), waiting);
    if (!sale.rehearsal) pushTo(this.events, EVENT_OF[status], id);
  }

  #vacate(line: LineChange, place: number): void {
    line.departures++;
    line.vacated.push(place);
  }
}
