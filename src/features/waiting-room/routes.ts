import { Refusal } from '../../domain/refusal.ts';
import * as fields from '../../http/fields.ts';
import type { AnyRoute } from '../../http/route.ts';
import { route } from '../../http/route.ts';
import type { CountRefusal } from '../../infra/metrics/count-refusals.ts';
import { AdmissionService } from './admission-service.ts';
import { challengeSchema, passSchema, placeSchema, waitingRoomSchema } from './schemas.ts';
import { BOTH_OR_NEITHER, solutionFields, solutionIn } from './solution-fields.ts';

const DENIALS = ['sold_out', 'ended', 'not_eligible'] as const;

export function waitingRoomRoutes({
  admission,
  countRefusal,
}: {
  admission: AdmissionService;
  countRefusal: CountRefusal;
}): AnyRoute[] {
  const onRefusal = ({ id }: { id: string }, { code }: Refusal, byHandler: boolean): void =>
    countRefusal(id, code, byHandler);
  return [
    route({
      method: 'POST',
      path: '/v1/sales/:id/passes',
      operationId: 'askForPass',
      access: 'buyer',
      summary: 'Ask for a pass, which takes or keeps a place in the waiting room',
      params: fields.byId,
      body: fields.object({ ...solutionFields, code: fields.typedCode }).meta(BOTH_OR_NEITHER),
      replies: { 201: passSchema, 202: placeSchema },
      replyHeaders: { 202: ['Retry-After'] },
      fastPath: true,
      onRefusal,
      refusals: [...DENIALS, 'challenge_failed', 'invalid_code', 'draw_only'],
      async handle({ params, body, buyer, ctx }) {
        const solution = solutionIn(body);
        if (solution instanceof Refusal) return solution;
        const result = await admission.askForPass(params.id, buyer, solution, body.code);
        if (!('position' in result)) return result;
        ctx.status = 202;
        ctx.set('Retry-After', `${result.retrySeconds}`);
        return { position: result.position, startsAt: result.startsAt };
      },
    }),
    route({
      method: 'POST',
      path: '/v1/sales/:id/challenges',
      operationId: 'askForChallenge',
      access: 'buyer',
      summary: 'Ask for a captcha, which is good for 60 seconds and one attempt',
      params: fields.byId,
      replies: { 201: challengeSchema },
      refusals: [...DENIALS, 'overloaded'],
      onRefusal,
      handle: ({ params, buyer }) => admission.challenge(params.id, buyer),
    }),
    route({
      method: 'GET',
      path: '/v1/admin/sales/:id/waiting-room',
      operationId: 'getWaitingRoom',
      access: 'operator',
      needs: 'read',
      summary: "Count the buyers in a sale's waiting room, and the passes that are out",
      params: fields.byId,
      replies: { 200: waitingRoomSchema },
      handle: ({ params }) => admission.count(params.id),
    }),
  ];
}
