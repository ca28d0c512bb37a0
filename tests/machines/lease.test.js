import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { createActor, fromPromise } from 'xstate';
import { natsSettings } from '../../src/bridges/nats/settings.js';
import { leaseMachine } from '../../src/machines/lease.js';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const never = () => new Promise(() => {});
const after = (ms, value) => new Promise((resolve) => setTimeout(resolve, ms, value));

/** Returns the times at which the agents are stopped, under a lease of 10 s. */
async function stopsWithin(ms, effects) {
  const began = performance.now();
  const stops = [];
  const all = {
    resume: () => 'renewed',
    acquire: never,
    stopAgents: () => stops.push(performance.now() - began),
    ...effects,
  };
  const actors = Object.entries(all).map(([name, effect]) => [name, fromPromise(async () => effect())]);
  createActor(leaseMachine.provide({ actors: Object.fromEntries(actors) }), {
    input: { leaseMs: () => 10_000 },
  }).start();
  await vi.advanceTimersByTimeAsync(ms);
  return stops;
}

test('a lease that is renewed never stops an agent', async () => {
  expect(await stopsWithin(3_600_000, { renew: () => after(100, 'renewed') })).toEqual([]);
});

test.each([
  ['hang', never],
  ['fail', () => Promise.reject(new Error('cut'))],
])('agents stop 3 s before the lease ends if its renewals %s', async (_, renew) => {
  expect(await stopsWithin(60_000, { renew })).toEqual([7000]);
});

test('a slow answer does not lengthen the lease, which counts from the sending', async () => {
  const renew = vi.fn(never).mockImplementationOnce(() => after(4000, 'renewed'));
  expect(await stopsWithin(60_000, { renew })).toEqual([9000]);
});

test('agents stop at once when the lease turns out to be gone, or cannot be confirmed after a restart', async () => {
  expect(await stopsWithin(60_000, { renew: () => 'lost' })).toEqual([2000]);
  expect(await stopsWithin(60_000, { resume: () => 'lost' })).toEqual([0]);
  expect(await stopsWithin(60_000, { resume: never })).toEqual([7000]);
});

test('a server beyond loopback needs credentials and TLS, unless the config says otherwise', () => {
  const accepts = (nats) => natsSettings.safeParse({ nats }).success;
  const url = 'nats://nats.example:4222';
  expect(
    [{ url }, { url, token: 'x' }, { url, tls: {} }, { url: 'nats://a:b@localhost' }, { url: 'here' }].some(
      accepts,
    ),
  ).toBe(false);
  expect(
    [{ url, token: 'x', tls: {} }, { url, allowInsecure: true }, { url: 'nats://[::1]:4222' }].every(accepts),
  ).toBe(true);
});
