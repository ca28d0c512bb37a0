/** Compiled, never run. Each `@ts-expect-error` fails the compilation if its line is accepted. */
import { expectTypeOf } from 'vitest';
import { fromPromise } from 'xstate';
import { IGNORE, type Supervisor, startSupervisor, supervisor } from '../../src/supervisors/index.js';

declare const isEnabled: boolean;
const doubler = fromPromise(async ({ input }: { input: number }) => input * 2);

const plain = supervisor({ id: 'plain', children: () => [{ id: 'a', start() {} }] });
const optional = supervisor({ id: 'optional', children: () => (isEnabled ? [plain] : IGNORE) });
expectTypeOf(startSupervisor(plain)).toEqualTypeOf<Promise<Supervisor>>();
expectTypeOf(startSupervisor(optional)).toEqualTypeOf<Promise<Supervisor | typeof IGNORE>>();

supervisor({
  id: 'root',
  children: [
    optional,
    { id: 'maybe', start: async () => (isEnabled ? undefined : IGNORE) },
    {
      id: 'typed',
      start(scope) {
        expectTypeOf(scope.run(doubler, { input: 2 }).getSnapshot().output).toEqualTypeOf<
          number | undefined
        >();
        // @ts-expect-error the input has the wrong type
        scope.run(doubler, { input: '2' });
      },
    },
  ],
});
// @ts-expect-error there is no such strategy
supervisor({ id: 'root', strategy: 'one_for_some' });
