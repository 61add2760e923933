import type { Worker } from 'node:cluster';
import pTimeout from 'p-timeout';
import { v4 } from 'uuid';
import { logThrottled } from './log.ts';

interface Message {
  id: string;
  /** An answer has none. */
  question?: string;
  answer?: unknown;
}

/** A process that has just ended cannot be written to. Its caller then runs out of time. */
function send(channel: Worker, message: Message): void {
  channel.send(message, () => {});
}

/** Asks the process at the other end of `channel`, which is a worker or the primary. */
export async function ask<Answer>(channel: Worker, question: string, milliseconds: number): Promise<Answer> {
  const id = v4();
  let listener = (_message: Message): void => {};
  const answer = new Promise<Answer>((resolve) => {
    listener = (message) => message.id === id && resolve(message.answer as Answer);
  });
  channel.on('message', listener);
  send(channel, { id, question });
  return pTimeout(answer, { milliseconds }).finally(() => channel.off('message', listener));
}

export function answerWith(channel: Worker, question: string, work: () => Promise<unknown>): void {
  channel.on('message', (message: Message) => {
    if (message.question !== question) return;
    work().then(
      (answer) => send(channel, { id: message.id, answer }),
      (error: unknown) => logThrottled(`answering "${question}" failed`, error),
    );
  });
}
