/**
 * What core NATS promises, as tests that any implementation can be held to. Payloads are strings.
 *
 * `connect()` gives `{ bus, elapse, dispose }`. `bus` has `publish`, `subscribe`, `request`, `flush`, `drain` and
 * `close`, shaped as on `Bus`, and its errors carry a `BusError`'s codes. `flush` resolves once all that was published
 * has been delivered, and `elapse(ms)` lets that much time pass.
 */
import { afterEach, beforeEach, describe, expect, test } from 'vitest';

export const refusal = (code) => expect.objectContaining({ code });

export function natsContract(connect) {
  let bus;
  let elapse;
  let dispose;
  beforeEach(async () => {
    ({ bus, elapse, dispose } = await connect());
  });
  afterEach(() => dispose());

  function listen(pattern, options) {
    const heard = { subjects: [], payloads: [] };
    const record = (payload, { subject }) => {
      heard.subjects.push(subject);
      heard.payloads.push(payload);
    };
    return Object.assign(heard, { subscription: bus.subscribe(pattern, record, options) });
  }

  async function subjectsHeard(pattern, published) {
    const heard = listen(pattern);
    for (const subject of published) bus.publish(subject, '');
    await bus.flush();
    return heard.subjects;
  }

  function publishNumbers(subject, count) {
    const numbers = Array.from({ length: count }, (_, index) => String(index));
    for (const number of numbers) bus.publish(subject, number);
    return numbers;
  }

  describe('subjects', () => {
    test.each([
      ['pool', 'pool'],
      ['pool.slot.*', 'pool.slot.1'],
      ['pool.>', 'pool.slot.1'],
      ['*', 'pool'],
      ['>', 'pool.slot'],
    ])('N1 the pattern %s is accepted', async (pattern, subject) => {
      expect(await subjectsHeard(pattern, [subject])).toEqual([subject]);
    });

    test.each(['.', '.pool', 'pool.', 'pool..slot'])(
      'N2 the pattern %j is refused for its empty token',
      (pattern) => {
        expect(() => listen(pattern)).toThrow(refusal('invalid_subject'));
      },
    );

    test.each(['>.slot', 'pool.>.ready'])(
      'N3 the pattern %s is refused, because > must come last',
      (pattern) => {
        expect(() => listen(pattern)).toThrow(refusal('invalid_subject'));
      },
    );

    test.each(['', 'a b', 'a\tb', 'a\r', 'a\nb'])(
      'N4 the subject %j is refused at the call',
      async (subject) => {
        expect(() => bus.publish(subject, '')).toThrow(refusal('invalid_subject'));
        expect(() => listen(subject)).toThrow(refusal('invalid_subject'));
        await expect(bus.request(subject, '')).rejects.toEqual(refusal('invalid_subject'));
      },
    );

    test.each(['pool.*', 'pool.>'])('N5 publishing to %s is refused', (subject) => {
      expect(() => bus.publish(subject, '')).toThrow(refusal('invalid_subject'));
    });

    test('N6 case matters', async () => {
      expect(await subjectsHeard('Pool', ['pool', 'Pool'])).toEqual(['Pool']);
    });

    test('N7 a literal is not a prefix', async () => {
      expect(await subjectsHeard('pool', ['pool.slot', 'pools', 'pool'])).toEqual(['pool']);
    });

    test('N8 * stands for exactly one token', async () => {
      expect(await subjectsHeard('pool.*', ['pool', 'pool.a', 'pool.a.b'])).toEqual(['pool.a']);
    });

    test('N9 > stands for one token or more', async () => {
      expect(await subjectsHeard('pool.>', ['pool', 'pool.a', 'pool.a.b'])).toEqual(['pool.a', 'pool.a.b']);
    });

    test('N10 wildcards can repeat and mix', async () => {
      const published = ['pool.a.ready.now', 'pool.a.ready', 'pool.ready.now'];
      expect(await subjectsHeard('*.*.ready.>', published)).toEqual(['pool.a.ready.now']);
    });

    test('inside a longer token, * and > are ordinary characters', async () => {
      expect(await subjectsHeard('a*.>b', ['ax.b', 'a*.>b'])).toEqual(['a*.>b']);
    });
  });

  describe('delivery', () => {
    test('N11 a literal and a wildcard subscription each get one copy, with the published subject', async () => {
      const listeners = [listen('pool.a'), listen('pool.*')];
      bus.publish('pool.a', '');
      await bus.flush();
      expect(listeners.map(({ subjects }) => subjects)).toEqual([['pool.a'], ['pool.a']]);
    });

    test('N12 unsubscribing stops only that subscription', async () => {
      const listeners = [listen('pool.*'), listen('pool.*'), listen('pool.a')];
      bus.publish('pool.a', '1');
      await bus.flush();
      listeners[0].subscription.unsubscribe();
      bus.publish('pool.a', '2');
      await bus.flush();
      expect(listeners.map(({ payloads }) => payloads.join(''))).toEqual(['1', '12', '12']);
    });

    test('N13 a message that nobody hears is not replayed', async () => {
      bus.publish('pool', 'early');
      const heard = listen('pool');
      bus.publish('pool', 'late');
      await bus.flush();
      expect(heard.payloads).toEqual(['late']);
    });

    test('N14 every subscriber sees the order of publishing', async () => {
      const listeners = [listen('count'), listen('>')];
      const sent = publishNumbers('count', 100);
      await bus.flush();
      expect(listeners.map(({ payloads }) => payloads)).toEqual([sent, sent]);
    });

    test('N15 a subscription with a limit ends after that many messages', async () => {
      const heard = listen('count', { max: 10 });
      const sent = publishNumbers('count', 20);
      await bus.flush();
      expect(heard.payloads).toEqual(sent.slice(0, 10));
      expect(heard.subscription.isClosed).toBe(true);
    });

    test('N16 a payload over 1 MiB is refused at the call', async () => {
      const heard = listen('big');
      const largest = 'x'.repeat(2 ** 20);
      expect(() => bus.publish('big', `${largest}x`)).toThrow(refusal('max_payload'));
      bus.publish('big', largest);
      await bus.flush();
      expect(heard.payloads.map(({ length }) => length)).toEqual([2 ** 20]);
    });
  });

  describe('queue groups', () => {
    const group = (size, queue) => Array.from({ length: size }, () => listen('work', { queue }));
    const heardBy = (members) => members.flatMap(({ payloads }) => payloads);

    test('N17 one member of a group gets the message', async () => {
      const members = group(5, 'workers');
      bus.publish('work', 'job');
      await bus.flush();
      expect(heardBy(members)).toEqual(['job']);
    });

    test('N18 each group gets a copy, and so does a plain subscriber', async () => {
      const audiences = [group(3, 'a'), group(3, 'b'), [listen('work')]];
      bus.publish('work', 'job');
      await bus.flush();
      expect(audiences.map(heardBy)).toEqual([['job'], ['job'], ['job']]);
    });

    test('N19 members share the messages, and none is lost or doubled', async () => {
      const members = group(2, 'workers');
      const sent = publishNumbers('work', 200);
      await bus.flush();
      expect(heardBy(members).sort()).toEqual(sent.sort());
      for (const { payloads } of members) expect(payloads.length).toBeGreaterThan(50);
    });

    test('a group is known by its name, whatever patterns its members use', async () => {
      const members = [listen('work', { queue: 'q' }), listen('*', { queue: 'q' })];
      bus.publish('work', 'job');
      await bus.flush();
      expect(heardBy(members)).toEqual(['job']);
    });
  });

  describe('requests', () => {
    test('N20 a request carries a reply subject of its own and resolves with the answer', async () => {
      const replySubjects = new Set();
      bus.subscribe('shout', (text, { reply, respond }) => {
        replySubjects.add(reply);
        respond(text.toUpperCase());
      });
      expect(await Promise.all([bus.request('shout', 'a'), bus.request('shout', 'b')])).toEqual(['A', 'B']);
      expect([...replySubjects]).toEqual([
        expect.stringMatching(/^_INBOX\./),
        expect.stringMatching(/^_INBOX\./),
      ]);
    });

    test('publishing to the reply subject answers the request', async () => {
      bus.subscribe('ping', (_, { reply }) => bus.publish(reply, 'pong'));
      expect(await bus.request('ping', '')).toBe('pong');
    });

    test('N21 a request that nobody is subscribed to fails at once', async () => {
      await expect(bus.request('nobody', '', { timeout: 600_000 })).rejects.toEqual(refusal('no_responders'));
    });

    test('N22 a request that is never answered times out after a second', async () => {
      listen('silent');
      let failure;
      const request = bus.request('silent', '').catch((error) => {
        failure = error;
      });
      await elapse(500);
      expect(failure).toBeUndefined();
      await elapse(500);
      await request;
      expect(failure).toEqual(refusal('timeout'));
    });

    test('N23 every plain responder gets the request, and the first answer wins', async () => {
      const asked = [];
      for (const name of 'abcde') {
        bus.subscribe('who', (_, { respond }) => {
          asked.push(name);
          respond(name);
        });
      }
      const answer = await bus.request('who', '');
      await bus.flush();
      expect(asked).toHaveLength(5);
      expect(answer).toBe(asked[0]);
    });
  });

  describe('draining and closing', () => {
    test('N26 a draining subscription handles what was in flight, takes nothing new, and closes', async () => {
      const heard = listen('work');
      const sent = publishNumbers('work', 3);
      const drained = heard.subscription.drain();
      bus.publish('work', 'late');
      await drained;
      await bus.flush();
      expect(heard.payloads).toEqual(sent);
      expect(heard.subscription.isClosed).toBe(true);
    });

    test('N27 a draining bus delivers what was sent, takes no new subscription, and closes', async () => {
      const heard = listen('work');
      const sent = publishNumbers('work', 3);
      const drained = bus.drain();
      expect(() => listen('work')).toThrow(refusal('draining'));
      await drained;
      expect(heard.payloads).toEqual(sent);
      expect(() => bus.publish('work', '')).toThrow(refusal('closed'));
    });

    test('N28 a closed bus refuses to publish, subscribe, request or drain', async () => {
      await bus.close();
      expect(() => bus.publish('a', '')).toThrow(refusal('closed'));
      expect(() => listen('a')).toThrow(refusal('closed'));
      await expect(bus.request('a', '')).rejects.toEqual(refusal('closed'));
      await expect(bus.drain()).rejects.toEqual(refusal('closed'));
    });
  });
}
