import { readUsesLeft } from '../../../db/access-codes.ts';
import type { Database } from '../../../db/database.ts';
import { type CodeId, codeIdOf } from '../../domain/access-code.ts';
import { Refusal, RetryLater } from '../../domain/refusal.ts';
import type { Sale } from '../../domain/sale.ts';
import { batched } from '../../infra/batcher.ts';
import type { CodeGuessLimit } from './code-guess-limit.ts';

const CODES_PER_READ = 500;
const INVALID_CODE = new Refusal('invalid_code');

export type CodeCheck = (sale: Sale, buyerId: string, code: string | undefined) => Promise<Refusal | undefined>;

/** For the waiting room of a sale that takes codes. It takes no use of the code: only an order does. */
export function createCodeCheck(database: Database, guesses: CodeGuessLimit): CodeCheck {
  const hasUseLeft = batched(CODES_PER_READ, async (codes: CodeId[]) => {
    const usesLeft = await database.use((session) => readUsesLeft(session, new Set(codes)));
    return codes.map((code) => (usesLeft.get(code) ?? 0) > 0);
  });
  return async ({ campaign, requireCode }, buyerId, code) => {
    if (code === undefined) return requireCode ? INVALID_CODE : undefined;
    const endGuess = guesses.begin(buyerId, code);
    if (endGuess instanceof RetryLater) return endGuess;
    let isWrong = false;
    try {
      isWrong = !(await hasUseLeft(codeIdOf(campaign as string, code)));
      return isWrong ? INVALID_CODE : undefined;
    } finally {
      endGuess(isWrong);
    }
  };
}
