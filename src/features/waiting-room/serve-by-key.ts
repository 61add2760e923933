import { pushTo } from '../../domain/maps.ts';

/** Serves the inputs of each key with one call, and gives the outputs in the order of the inputs. */
export async function serveByKey<In, Out>(
  inputs: In[],
  keyOf: (input: In) => string,
  serve: (group: In[], latest: In) => Promise<Out[]>,
): Promise<Out[]> {
  const groups = new Map<string, number[]>();
  for (const [index, input] of inputs.entries()) {
    const key = keyOf(input);
    pushTo(groups, key, index);
  }
  const outputs: Out[] = [];
  await Promise.all(
    [...groups.values()].map(async (indexes) => {
      const group = indexes.map((index) => inputs[index] as In);
      const served = await serve(group, group.at(-1) as In);
      for (const [position, index] of indexes.entries()) outputs[index] = served[position] as Out;
    }),
  );
  return outputs;
}
