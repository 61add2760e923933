// A stock log records one change of the units that a sale has sold. Messages name stock logs, and the consumers apply them.

export const STOCK_LOG_STATUSES = ['pending', 'committed', 'rolled_back'] as const;

export type StockLogStatus = (typeof STOCK_LOG_STATUSES)[number];

export const STOCK_LOG_KINDS = ['purchase', 'cancellation', 'expiry', 'late_payment', 'return', 'write_off'] as const;

export type StockLogKind = (typeof STOCK_LOG_KINDS)[number];

export type Decider = 'producer' | 'check_back' | 'sweeper';

export type Applier = 'consumer' | 'sweeper';

export interface StockLog {
  id: string;
  saleId: string;
  sku: string;
  kind: StockLogKind;
  /** Units taken, or below 0 given back. */
  quantity: number;
  status: StockLogStatus;
  decidedBy: Decider | null;
  stockAppliedBy: Applier | null;
  salesAppliedBy: Applier | null;
  createdAt: Date;
  deadline: Date;
}

export type StockLogName = Pick<StockLog, 'id' | 'saleId' | 'sku'>;

export type CommittedLog = StockLogName & Pick<StockLog, 'kind' | 'quantity'>;
