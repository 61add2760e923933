/** Every way in which a request can be refused. Codes are stable; titles may be reworded. */
export const CATALOGUE = {
  invalid_request: { status: 400, title: 'The request is not valid.' },
  unauthorized: { status: 401, title: 'A valid bearer token is required.' },
  forbidden: { status: 403, title: "The key's role does not allow this." },
  pass_required: { status: 403, title: 'This sale needs a pass.' },
  challenge_failed: { status: 403, title: 'The captcha was not solved.' },
  not_eligible: { status: 403, title: 'This sale is not open to this buyer.' },
  invalid_code: { status: 403, title: 'The access code is missing, unknown or used up.' },
  not_found: { status: 404, title: 'There is no such thing.' },
  method_not_allowed: { status: 405, title: 'This address does not take that method.' },
  sold_out: { status: 409, title: 'The sale is sold out.' },
  not_enough_stock: { status: 409, title: 'Fewer units are left than were asked for.' },
  limit_reached: { status: 409, title: 'The order would take the buyer past the limit.' },
  too_many_abandoned: { status: 409, title: 'The buyer has left too many orders of this sale unpaid in 24 hours.' },
  price_changed: { status: 409, title: 'The price is higher than the buyer expected.' },
  not_started: { status: 409, title: 'The sale has not started.' },
  ended: { status: 409, title: 'The sale has ended.' },
  paused: { status: 409, title: 'The sale is paused.' },
  draw_only: { status: 409, title: 'This sale is a draw. Enter it instead of ordering.' },
  entries_not_taken: { status: 409, title: 'This sale has no draw and no waiting list.' },
  not_drawn: { status: 409, title: 'The draw has not been made yet.' },
  has_entries: { status: 409, title: "The change would break a promise to the sale's entries." },
  wrong_status: { status: 409, title: 'The status of the order, the entry or the refund does not allow this.' },
  refund_due: { status: 409, title: 'The payment cannot be used, and is recorded as due for refund.' },
  payment_reused: { status: 409, title: 'This paymentId is recorded for another order.' },
  payment_pending: { status: 409, title: 'A payment for this has been made, and has yet to settle.' },
  not_payable: { status: 409, title: 'The checkout cannot take this payment.' },
  already_exists: { status: 409, title: 'That exists already.' },
  too_large: { status: 413, title: 'The request is too large.' },
  key_reused: { status: 422, title: 'This Idempotency-Key was used before for a different request.' },
  wrong_amount: { status: 422, title: "The amount is not the order's total plus the adjustments." },
  refund_too_large: { status: 422, title: 'The refund is for more money or units than the order has left.' },
  rate_limited: { status: 429, title: 'Too many requests. Try again shortly.' },
  internal_error: { status: 500, title: 'The service has a bug. Its log has the details.' },
  overloaded: { status: 503, title: 'The service is too busy. Nothing was taken; try again shortly.' },
  unavailable: { status: 503, title: 'A server that is needed did not answer. Try again shortly.' },
} as const;

export type RefusalCode = keyof typeof CATALOGUE;

export interface FieldError {
  field: string;
  message: string;
}

/** A refusal is returned, not thrown: most requests of a rush are refused, and the stack of an Error is costly. */
export class Refusal {
  constructor(
    readonly code: RefusalCode,
    readonly detail?: string,
    readonly errors?: FieldError[],
    /** For a cart: the sale of the line at fault. */
    readonly saleId?: string,
  ) {}

  static ofLine(code: RefusalCode, saleId: string): Refusal {
    return new Refusal(code, undefined, undefined, saleId);
  }

  static invalid(...errors: FieldError[]): Refusal {
    return new Refusal(
      'invalid_request',
      errors.map(({ field, message }) => `${field}: ${message}`).join('; '),
      errors,
    );
  }

  static missing(what: string): Refusal {
    return new Refusal('not_found', `There is no such ${what}.`);
  }
}

/** Converts a result, and passes a refusal on as it is. */
export function unlessRefused<From, To>(result: From | Refusal, convert: (value: From) => To): To | Refusal {
  return result instanceof Refusal ? result : convert(result);
}

/** The refusal of a rate limit, with the seconds until the next request is allowed. */
export class RetryLater extends Refusal {
  constructor(
    readonly seconds: number,
    detail?: string,
  ) {
    super('rate_limited', detail);
  }
}
