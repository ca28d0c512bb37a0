import { getEventListeners } from 'node:events';
import fc from 'fast-check';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { Bus, checkPattern } from '../../src/bus/index.js';
import { natsContract, refusal } from './contract.js';

beforeEach(() => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
});
afterEach(() => {
  const timersLeft = vi.getTimerCount();
  vi.useRealTimers();
  vi.restoreAllMocks();
  expect(timersLeft).toBe(0);
});

const never = () => new Promise(() => {});
const fail = (error) => () => {
  throw error;
};

describe('as NATS', () => {
  natsContract(() => {
    const bus = new Bus();
    return { bus, elapse: (ms) => vi.advanceTimersByTimeAsync(ms), dispose: () => bus.close() };
  });
});

describe('routing', () => {
  test('agrees with a regular expression on random patterns, as subscriptions come and go', async () => {
    const tokens = (...words) => fc.array(fc.constantFrom(...words), { minLength: 1, maxLength: 3 });
    const subject = tokens('a', 'b', '__proto__').map((list) => list.join('.'));
    const pattern = fc
      .tuple(tokens('a', 'b', '__proto__', '*'), fc.constantFrom('', '.>'))
      .map(([list, rest]) => list.join('.') + rest);
    const matches = (text, to) =>
      new RegExp(`^${text.replaceAll('.', '\\.').replaceAll('*', '[^.]+').replace('>', '.+')}$`).test(to);

    const property = fc.asyncProperty(fc.array(pattern), subject, async (patterns, to) => {
      const bus = new Bus();
      const heard = [];
      const subscriptions = patterns.map((text) => bus.subscribe(text, () => heard.push(text)));
      for (const [index, subscription] of subscriptions.entries()) {
        bus.publish(to, null);
        await bus.flush();
        expect(heard.splice(0)).toEqual(patterns.slice(index).filter((text) => matches(text, to)));
        subscription.unsubscribe();
      }
      expect(bus.subscriptionCount).toBe(0);
    });
    await fc.assert(property, { seed: 20_270_102, numRuns: 300 });
  });

  test('checkPattern says what is wrong with a pattern', () => {
    expect(() => checkPattern('a.*.>')).not.toThrow();
    expect(() => checkPattern('a..b')).toThrow('Invalid subject "a..b": a token is empty');
    expect(() => checkPattern(undefined)).toThrow(refusal('invalid_subject'));
  });

  test.each([{ max: 0 }, { max: 1.5 }, { maxPending: -1 }, { queue: 'a b' }])(
    'the option %j is refused',
    (options) => {
      expect(() => new Bus().subscribe('a', () => {}, options)).toThrow(refusal('invalid_option'));
    },
  );
});

describe('delivery', () => {
  test('starts in a microtask, never inside publish, and passes the payload itself', async () => {
    const bus = new Bus();
    const handler = vi.fn();
    const payload = {};
    bus.subscribe('a', handler);
    bus.publish('a', payload);
    expect(handler).not.toHaveBeenCalled();
    await Promise.resolve();
    expect(handler.mock.calls[0][0]).toBe(payload);
  });

  test('everyone hears a cause before anyone hears its effect', async () => {
    const bus = new Bus();
    const heard = [];
    bus.subscribe('cause', () => bus.publish('effect', null));
    bus.subscribe('>', (_, { subject }) => heard.push(subject));
    bus.publish('cause', null);
    await vi.advanceTimersByTimeAsync(0);
    expect(heard).toEqual(['cause', 'effect']);
  });

  test.each([
    ['at once', (bus) => bus.publish('ping', null)],
    ['after an await', (bus) => Promise.resolve().then(() => bus.isClosed || bus.publish('ping', null))],
  ])('a handler that republishes %s for ever does not starve the event loop', async (_, republish) => {
    const bus = new Bus();
    let count = 0;
    bus.subscribe('ping', () => ++count < 100_000 && republish(bus));
    bus.publish('ping', null);
    await new Promise(setImmediate);
    bus.close();
    expect(count).toBeGreaterThan(0);
    expect(count).toBeLessThan(5000);
  });

  test('a flood arrives whole and in order', async () => {
    const bus = new Bus();
    const heard = [];
    const sent = Array.from({ length: 10_000 }, (_, index) => index);
    bus.subscribe('n.*', (number) => heard.push(number));
    for (const number of sent) bus.publish(`n.${number}`, number);
    await bus.flush();
    expect(heard).toEqual(sent);
  });

  test('unsubscribing discards what is still queued', async () => {
    const bus = new Bus();
    const handler = vi.fn(() => subscription.unsubscribe());
    const subscription = bus.subscribe('a', handler);
    bus.publish('a', 1);
    bus.publish('a', 2);
    await bus.flush();
    expect(handler).toHaveBeenCalledOnce();
  });

  test('a signal ends its subscriptions, and an ended subscription leaves no listener on it', async () => {
    const bus = new Bus();
    const controller = new AbortController();
    const { signal } = controller;
    bus.subscribe('a', () => {}, { signal }).unsubscribe();
    expect(getEventListeners(signal, 'abort')).toEqual([]);
    bus.subscribe('a', () => {}, { signal });
    controller.abort();
    expect(bus.subscribe('a', () => {}, { signal }).isClosed).toBe(true);
    expect(bus.subscriptionCount).toBe(0);
  });
});

describe('payload size', () => {
  test.each([
    ['text, as UTF-8', '漢'.repeat(34)],
    ['binary data', new Uint8Array(101)],
    ['text inside objects and arrays', { a: ['x'.repeat(60)], b: { c: 'x'.repeat(41) } }],
  ])('counts %s', (_, payload) => {
    expect(() => new Bus({ maxPayload: 100 }).publish('a', payload)).toThrow(refusal('max_payload'));
    expect(() => new Bus({ maxPayload: 102 }).publish('a', payload)).not.toThrow();
  });

  test('copes with a cycle', () => {
    const cycle = {};
    cycle.self = [cycle, cycle];
    expect(() => new Bus().publish('a', cycle)).not.toThrow();
  });

  test('applies to replies', async () => {
    const bus = new Bus({ maxPayload: 3 });
    bus.serve('a', () => 'four');
    await expect(bus.request('a', '')).rejects.toEqual(refusal('max_payload'));
  });
});

describe('a failing handler', () => {
  const error = new Error('bug');

  test.each([
    ['throws', fail(error)],
    ['rejects', () => Promise.reject(error)],
  ])('that %s is reported, stays subscribed and stops nobody else', async (_, handler) => {
    const onError = vi.fn();
    const other = vi.fn();
    const bus = new Bus({ onError });
    bus.subscribe('a', handler);
    bus.subscribe('a', other);
    bus.publish('a', 1);
    bus.publish('a', 2);
    await bus.drain();
    expect(other).toHaveBeenCalledTimes(2);
    expect(onError.mock.calls).toEqual([
      [error, 'a'],
      [error, 'a'],
    ]);
  });

  test("goes to its subscription's onError, and to the bus's only if that fails too", async () => {
    const onError = vi.fn();
    const own = vi.fn();
    const second = new Error('bug in onError');
    const bus = new Bus({ onError });
    bus.subscribe('a', fail(error), { onError: own });
    bus.subscribe('a', fail(error), { onError: fail(second) });
    bus.publish('a', null);
    await bus.flush();
    expect(own.mock.calls).toEqual([[error, 'a']]);
    expect(onError.mock.calls).toEqual([[second, 'a']]);
  });

  test('becomes a process warning when there is no onError', async () => {
    const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
    const bus = new Bus();
    bus.subscribe('a', fail(error));
    bus.publish('a', null);
    await bus.flush();
    expect(warn).toHaveBeenCalledWith(
      'A handler of a failed',
      expect.objectContaining({ type: 'BusWarning' }),
    );
  });
});

describe('serving', () => {
  test('requests are served side by side', async () => {
    const bus = new Bus();
    const finish = [];
    bus.serve('a', () => new Promise((resolve) => finish.push(resolve)));
    const answers = Promise.all([bus.request('a', null), bus.request('a', null)]);
    await bus.flush();
    finish[1]('second');
    finish[0]('first');
    expect(await answers).toEqual(['first', 'second']);
  });

  test("a server's error goes to the requester, or to onError when nobody asked", async () => {
    const onError = vi.fn();
    const error = new Error('refused');
    const bus = new Bus({ onError });
    bus.serve('throws', fail(error));
    bus.serve('rejects', () => Promise.reject(error));
    await expect(bus.request('throws', null)).rejects.toBe(error);
    await expect(bus.request('rejects', null)).rejects.toBe(error);
    expect(onError).not.toHaveBeenCalled();
    bus.publish('throws', null);
    await bus.drain();
    expect(onError.mock.calls).toEqual([[error, 'throws']]);
  });

  test('what a server published is delivered before its answer', async () => {
    const bus = new Bus();
    const heard = [];
    bus.subscribe('saved', (number) => heard.push(number));
    bus.serve('save', () => {
      for (let number = 0; number < 3000; number++) bus.publish('saved', number);
    });
    await bus.request('save', null);
    expect(heard).toHaveLength(3000);
  });

  test('a request ends with its signal, and a late answer is turned away', async () => {
    const bus = new Bus();
    const controller = new AbortController();
    const handler = vi.fn();
    bus.subscribe('a', handler);
    const request = bus.request('a', null, { signal: controller.signal });
    await bus.flush();
    controller.abort('enough');
    await expect(request).rejects.toBe('enough');
    await expect(bus.request('a', null, { signal: controller.signal })).rejects.toBe('enough');
    expect(handler.mock.calls[0][1].respond('late')).toBe(false);
    expect(getEventListeners(controller.signal, 'abort')).toEqual([]);
  });

  test('a request with no timeout waits until the bus closes', async () => {
    const bus = new Bus();
    bus.serve('a', never);
    const request = bus.request('a', null, { timeout: Infinity });
    await vi.advanceTimersByTimeAsync(2 ** 32);
    bus.close();
    await expect(request).rejects.toEqual(refusal('closed'));
  });

  test('a draining bus refuses new requests, and waits for the answers to earlier ones', async () => {
    const bus = new Bus();
    bus.serve('a', () => new Promise((resolve) => setTimeout(resolve, 500, 'done')));
    const request = bus.request('a', null);
    const drained = bus.drain();
    await expect(bus.request('a', null)).rejects.toEqual(refusal('draining'));
    await vi.advanceTimersByTimeAsync(500);
    await drained;
    expect(await request).toBe('done');
  });
});

describe('a tap', () => {
  test('sees a request, but is not a responder', async () => {
    const bus = new Bus();
    const tap = vi.fn();
    bus.tap('>', tap);
    await expect(bus.request('a', 1)).rejects.toEqual(refusal('no_responders'));
    expect(tap).toHaveBeenCalledOnce();
  });

  test('cannot answer, and sees neither the reply nor its subject', async () => {
    const bus = new Bus();
    const seen = [];
    bus.tap('>', (_, { subject, reply, respond }) => seen.push([subject, reply, respond('from the tap')]));
    bus.subscribe('a', (_, { reply }) => bus.publish(reply, 'from the server'));
    expect(await bus.request('a', null)).toBe('from the server');
    expect(seen).toEqual([['a', undefined, false]]);
  });
});

describe('slow consumers', () => {
  test('N24 a backlog past the threshold raises one notice each time, and nothing is lost', async () => {
    const onSlowConsumer = vi.fn();
    const handler = vi.fn();
    const bus = new Bus({ onSlowConsumer });
    bus.subscribe('a', handler, { slowAt: 5 });
    for (const round of [1, 2]) {
      for (let number = 0; number < 20; number++) bus.publish('a', number);
      await bus.flush();
      expect(onSlowConsumer).toHaveBeenCalledTimes(round);
      expect(handler).toHaveBeenCalledTimes(20 * round);
    }
    expect(onSlowConsumer).toHaveBeenLastCalledWith({ kind: 'slow', pattern: 'a', pending: 6, dropped: 0 });
  });

  test('N25 past the hard limit the laggard loses messages, it is reported, and others lose none', async () => {
    const onSlowConsumer = vi.fn();
    const healthy = vi.fn();
    const bus = new Bus({ onSlowConsumer, maxPending: 3 });
    const laggard = bus.subscribe('a', never);
    bus.subscribe('a', healthy);
    for (let number = 0; number < 10; number++) {
      bus.publish('a', number);
      await bus.flush();
    }
    expect(laggard).toMatchObject({ pending: 3, dropped: 7, isClosed: false });
    expect(healthy).toHaveBeenCalledTimes(10);
    expect(onSlowConsumer.mock.calls).toEqual([[{ kind: 'dropping', pattern: 'a', pending: 3, dropped: 1 }]]);
  });

  test('a queue group passes over a member that is full', async () => {
    const healthy = vi.fn();
    const bus = new Bus();
    bus.subscribe('a', never, { queue: 'q', maxPending: 1 });
    bus.subscribe('a', healthy, { queue: 'q' });
    for (let number = 0; number < 10; number++) bus.publish('a', number);
    await bus.flush();
    expect(healthy).toHaveBeenCalledTimes(9);
  });
});
