import { LIMITS } from '../../domain/limits.ts';
import * as fields from '../../http/fields.ts';

/** What a buyer asks of one sale. */
export const lineFields = {
  quantity: fields.wholeNumber(1, LIMITS.orderQuantity).default(1),
  expectedPrice: fields.money
    .describe('For one unit, in minor units. A higher price is refused.')
    .nullable()
    .default(null),
};
