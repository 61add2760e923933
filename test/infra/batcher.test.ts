import { expect } from 'chai';
import { Batcher, batched } from '../../src/infra/batcher.ts';
import { UnavailableError } from '../../src/infra/failure.ts';
import { eventually } from '../support/wait.ts';

describe('a batcher', () => {
  it('runs one batch at a time, up to its cap, with items that were put back first', async () => {
    const batches: number[][] = [];
    const batcher = new Batcher<number>(3, async (batch) => {
      if (batches.push(batch) > 1) return;
      batcher.add(5);
      batcher.putBack([2]);
    });
    for (const item of [1, 2, 3, 4]) batcher.add(item);
    await eventually(() => expect(batcher.idle).to.equal(true));
    expect(batches).to.deep.equal([
      [1, 2, 3],
      [2, 4, 5],
    ]);
  });

  it('gives out the first items that fit, and keeps the order of the others', async () => {
    const handled: number[] = [];
    const batcher = new Batcher<number>(10, async (batch) => void handled.push(...batch));
    for (const item of [1, 2, 3, 4, 5, 6]) batcher.add(item);
    expect(batcher.take((item) => item % 2 === 0 && item <= 4)).to.deep.equal([2, 4]);
    await eventually(() => expect(handled).to.deep.equal([1, 3, 5, 6]));
  });

  it('gives each call its own output, and fails only the calls of a batch that failed', async () => {
    const invert = batched(2, async (inputs: number[]) =>
      inputs.includes(0) ? Promise.reject(new Error('zero')) : inputs.map((input) => -input),
    );
    const results = await Promise.all([0, 1, 2, 3].map((input) => invert(input).catch(() => 'failed')));
    expect(results).to.deep.equal(['failed', 'failed', -2, -3]);
  });

  it('rejects a call at its deadline, and never starts it afterwards', async () => {
    const started: string[] = [];
    const call = batched(1, async (inputs: string[]) => {
      started.push(...inputs);
      await late;
      return inputs;
    });
    const first = call('first');
    const late = call('late', { deadline: performance.now() }).catch((error) => error);
    expect(await late).to.be.instanceOf(UnavailableError);
    await Promise.all([first, call('last')]);
    expect(started).to.deep.equal(['first', 'last']);
  });
});
