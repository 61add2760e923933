import { addToSold } from '../db/items.ts';
import type { Effect } from './effect.ts';

export const increaseSales: Effect = { name: 'increase-sales', mark: 'sales_applied_by', apply: addToSold };
