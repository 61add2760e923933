import { subtractFromStock } from '../db/items.ts';
import type { Effect } from './effect.ts';

export const decreaseStock: Effect = { name: 'decrease-stock', mark: 'stock_applied_by', apply: subtractFromStock };
