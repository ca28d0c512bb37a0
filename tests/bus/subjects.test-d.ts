/** Compiled, never run. Each `@ts-expect-error` fails the compilation if its line is accepted. */
import { expectTypeOf } from 'vitest';
import { Bus, type Call } from '../../src/bus/index.js';

declare module '../../src/bus/index.js' {
  interface Subjects {
    'turn.*.ended': { reply: string };
    'turn.*.queued': { id: number };
    'pool.healed': null;
    'log.>': string;
    'math.double': Call<number, { doubled: number }>;
  }
}

declare const topicId: number;
declare const name: string;
const bus = new Bus();

bus.publish('pool.healed', null);
bus.publish(`turn.${topicId}.ended`, { reply: 'hi' });
bus.publish(`turn.${name}.queued`, { id: 1 });
bus.publish('log.a.b', 'text');
// @ts-expect-error the payload is another subject's
bus.publish(`turn.${topicId}.ended`, { id: 1 });
// @ts-expect-error the subject is not declared
bus.publish('pool.heeled', null);
// @ts-expect-error `*` is one token
bus.publish('turn.1.2.ended', { reply: 'hi' });
// @ts-expect-error `>` is at least one token
bus.publish('log', 'text');
// @ts-expect-error a wildcard cannot be published to
bus.publish('turn.*.ended', { reply: 'hi' });
// @ts-expect-error nothing is known of this subject
bus.publish(name, null);

bus.subscribe(`turn.${topicId}.ended`, (turn) => expectTypeOf(turn).toEqualTypeOf<{ reply: string }>());
bus.subscribe('turn.>', (turn) => expectTypeOf(turn).toEqualTypeOf<{ reply: string } | { id: number }>());
bus.subscribe('*.healed', (payload) => expectTypeOf(payload).toEqualTypeOf<null | string>());
bus.subscribe('math.*', (request) => expectTypeOf(request).toEqualTypeOf<number>());
// @ts-expect-error the pattern can match nothing
bus.subscribe('turn.*', () => {});

bus.serve('math.double', (number) => ({ doubled: number * 2 }));
bus.serve('math.double', async (number) => ({ doubled: number * 2 }));
expectTypeOf(bus.request('math.double', 2)).toEqualTypeOf<Promise<{ doubled: number }>>();
// @ts-expect-error the reply has the wrong type
bus.serve('math.double', (number) => number * 2);
// @ts-expect-error the request has the wrong type
void bus.request('math.double', '2');
// @ts-expect-error an event cannot be requested
void bus.request('pool.healed', null);

bus.tap(name, (payload) => expectTypeOf(payload).toBeUnknown());

const untyped = new Bus<Record<string, unknown>>();
untyped.publish(name, 1);
expectTypeOf(untyped.request('any.subject', 1)).toEqualTypeOf<Promise<unknown>>();
