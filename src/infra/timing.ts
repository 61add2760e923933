/** The deadlines that depend on one another, in milliseconds. */
export const TIMING = {
  /** One call to Redis or the broker. */
  call: 2000,
  /** One use of a MySQL connection. Longer than a lock wait, so that the server reports that first. */
  database: 3000,
  /** A stock log may stay pending this long, and its hold in Redis expires at the same time. */
  stockLog: 3000,
  /** Groups may join a message for this long. Its stock logs' time runs meanwhile, and the consumers wait. */
  sharedMessage: 400,
  /** A request may become an order this long after it came. It outlasts a dead instance's hold. */
  request: 4000,
  /** Past its deadline, a request whose group is still deciding is given this long before it is answered 202. */
  answerGrace: 400,
  /** How long a count in Redis, or a sale in memory, is trusted. */
  freshness: 1000,
} as const;
