import { z } from 'zod';
import { Refusal } from '../../domain/refusal.ts';
import * as fields from '../../http/fields.ts';
import type { Solution } from './challenges.ts';

/** The answer to a captcha, in the body of a request. */
export const solutionFields = {
  challengeId: fields.id.optional(),
  answer: z.string({ error: 'must be the text of the captcha' }).max(64).optional(),
};

/** For the OpenAPI document. */
export const BOTH_OR_NEITHER = { dependentRequired: { challengeId: ['answer'], answer: ['challengeId'] } };

export function solutionIn({
  challengeId,
  answer,
}: z.output<z.ZodObject<typeof solutionFields>>): Solution | Refusal | undefined {
  if (challengeId !== undefined && answer !== undefined) return { challengeId, answer };
  if (challengeId === undefined && answer === undefined) return undefined;
  const field = answer === undefined ? 'answer' : 'challengeId';
  return Refusal.invalid({ field, message: 'is missing: send both challengeId and answer, or neither' });
}
