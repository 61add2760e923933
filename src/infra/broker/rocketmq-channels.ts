import type { Endpoints } from 'rocketmq-client-nodejs';

type Call = (endpoints: Endpoints, ...rest: unknown[]) => unknown;

const NOT_CALLS = new Set(['constructor', 'close']);

/**
 * The library's RpcClientManager keeps a gRPC channel for each `Endpoints` object for half an hour, and every refresh of a
 * route makes new objects. So each of its calls is given the first object that had the same addresses.
 */
export function reuseChannels(manager: object): void {
  const calls = manager as Record<string, Call>;
  const byAddresses = new Map<string, Endpoints>();
  for (const name of Object.getOwnPropertyNames(Object.getPrototypeOf(manager))) {
    if (NOT_CALLS.has(name)) continue;
    const call = (calls[name] as Call).bind(manager);
    calls[name] = (endpoints, ...rest) => {
      if (!byAddresses.has(endpoints.facade)) byAddresses.set(endpoints.facade, endpoints);
      return call(byAddresses.get(endpoints.facade) as Endpoints, ...rest);
    };
  }
}
