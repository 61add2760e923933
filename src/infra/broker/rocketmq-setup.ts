// What BROKER_URL asks of a RocketMQ client, and what to tell the operator when RocketMQ will not have it.

import {
  type BaseClientOptions,
  NotFoundException,
  type SessionCredentials,
  UnauthorizedException,
} from 'rocketmq-client-nodejs';
import { UnavailableError } from '../failure.ts';
import { describe } from '../log.ts';
import { SetupError } from '../setup-error.ts';
import { TIMING } from '../timing.ts';

const LOGIN_ADVICE = 'Write it as accessKey:secret@host:port, with both parts URL-encoded';
/** What the proxy says when it could not look the user up, as when the broker that it asked is dead. */
const LOOKUP_FAILED = 'Authentication failed. Please verify';

function ignore(): void {}

export class AdvertisedAddressError extends UnavailableError {
  constructor(given: string, advertised: string, failure: unknown) {
    super(
      `RocketMQ answers at ${given}, as BROKER_URL says, but sends its clients on to ${advertised}, which does not answer. Make that address reachable, or change it: set useEndpointPortFromRequest to true in rmq-proxy.json, or for a proxy in LOCAL mode set brokerIP1 and grpcServerPort. The error was: ${describe(failure)}`,
    );
  }
}

export function connectionOf(url: URL): BaseClientOptions {
  const connection = {
    requestTimeout: TIMING.call,
    // Failures reach us as rejections. The library's own logger would write a line for each commit to a file.
    logger: { debug: ignore, info: ignore, warn: ignore, error: ignore },
    endpoints: url.host,
    sslEnabled: url.protocol === 'rocketmq+tls:',
    namespace: url.searchParams.get('namespace') ?? '',
  };
  return url.username || url.password ? { ...connection, sessionCredentials: loginOf(url) } : connection;
}

function loginOf({ username, password }: URL): SessionCredentials {
  try {
    const login = { accessKey: decodeURIComponent(username), accessSecret: decodeURIComponent(password) };
    // The key travels in a header, and gRPC's complaint about a bad one would quote the signature.
    if (/^[!-~]+$/.test(login.accessKey) && login.accessSecret) return login;
  } catch {
    // A stray percent sign.
  }
  throw new SetupError(`The login in BROKER_URL cannot be read. ${LOGIN_ADVICE}.`);
}

export function topicError(problem: string, topic: string, type = 'TRANSACTION'): SetupError {
  const command = `mqadmin updateTopic -n <name server> -c <cluster> -t ${topic} -a +message.type=${type}`;
  return new SetupError(`${problem}. Run:\n  ${command}`);
}

/** A `SetupError` if waiting cannot cure the failure, and otherwise the failure itself. */
export function explainFailedStart(failure: unknown, topic: string, type?: string): unknown {
  if (failure instanceof AdvertisedAddressError) return failure;
  let cause = failure;
  while (cause instanceof Error && cause.cause) cause = cause.cause;
  if (!(cause instanceof Error)) return failure;
  const { message } = cause;

  if (cause instanceof NotFoundException) return topicError(`RocketMQ has no topic ${topic}`, topic, type);
  if (cause instanceof UnauthorizedException) {
    return message.includes(LOOKUP_FAILED)
      ? new Error('RocketMQ could not check the login in BROKER_URL', { cause })
      : new SetupError(`RocketMQ refused the login in BROKER_URL. ${LOGIN_ADVICE}. It said: ${message}`);
  }
  // gRPC keeps only the words of a TLS error.
  if (message.includes('certificate')) {
    return new SetupError(
      `The certificate of the RocketMQ at BROKER_URL is not trusted. It must name the host, and a private CA must be in the file that NODE_EXTRA_CA_CERTS names. The error was: ${message}`,
    );
  }
  return failure;
}
