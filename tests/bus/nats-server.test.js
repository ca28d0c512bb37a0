// The bus's contract, held against a real nats-server through nats.js.
import { setTimeout as elapse } from 'node:timers/promises';
import {
  ClosedConnectionError,
  connect,
  DrainingConnectionError,
  RequestError,
  TimeoutError,
} from '@nats-io/transport-node';
import { afterAll, beforeAll } from 'vitest';
import { checkPattern, checkSubject } from '../../src/bus/index.js';
import { NatsServer } from '../support/cluster.js';
import { natsContract } from './contract.js';

let server;
beforeAll(async () => {
  server = await new NatsServer().start();
});
afterAll(() => server.close());

function codeOf(error) {
  if (error instanceof ClosedConnectionError) return 'closed';
  if (error instanceof DrainingConnectionError) return 'draining';
  if (error instanceof TimeoutError) return 'timeout';
  if (error instanceof RequestError && error.isNoResponders()) return 'no_responders';
  return /max_payload/.test(error.message) ? 'max_payload' : error.code;
}

function withCodes(call) {
  const rethrow = (error) => {
    throw Object.assign(error, { code: codeOf(error) });
  };
  return (...args) => {
    try {
      const result = call(...args);
      return result instanceof Promise ? result.catch(rethrow) : result;
    } catch (error) {
      rethrow(error);
    }
  };
}

// A server reports a malformed subject later, or not at all, so those rows check only our own client-side rule.
natsContract(async () => {
  const nats = await connect({ servers: server.url });
  const bus = {
    publish: (subject, payload) => checkSubject(subject) ?? nats.publish(subject, payload),
    subscribe(pattern, handle, options) {
      checkPattern(pattern);
      const callback = (_, message) => {
        const { subject, reply } = message;
        handle(message.string(), {
          subject,
          reply: reply || undefined,
          respond: (answer) => message.respond(answer),
        });
      };
      const subscription = nats.subscribe(pattern, { ...options, callback });
      return {
        unsubscribe: () => subscription.unsubscribe(),
        drain: () => subscription.drain(),
        get isClosed() {
          return subscription.isClosed();
        },
      };
    },
    request: async (subject, payload) =>
      (await (checkSubject(subject) ?? nats.request(subject, payload))).string(),
    flush: () => nats.flush(),
    drain: () => nats.drain(),
    close: () => nats.close(),
  };
  const entries = Object.entries(bus).map(([name, call]) => [name, withCodes(call)]);
  return { bus: Object.fromEntries(entries), elapse, dispose: () => nats.close() };
});
