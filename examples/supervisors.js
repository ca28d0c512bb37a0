// A machine crashes and comes back, and its sibling is left alone. Run it with `node examples/supervisors.js`.
import { setImmediate } from 'node:timers/promises';
import { describeExit, startSupervisor, supervisor } from 'coppice/supervisors';
import { createMachine } from 'xstate';

const doorMachine = createMachine({
  initial: 'closed',
  states: { closed: { on: { push: 'open' } }, open: { on: { pull: 'closed' } } },
  on: {
    slam: {
      actions() {
        throw new Error('off its hinges');
      },
    },
  },
});

const clock = {
  id: 'clock',
  start(scope) {
    const tick = scope.guard(() => console.log('another minute'));
    const timer = setInterval(tick, 60_000);
    scope.defer(() => clearInterval(timer));
  },
};
const door = { id: 'door', start: (scope) => void scope.run(doorMachine) };

const app = await startSupervisor(supervisor({ id: 'app', intensity: 3, children: [clock, door] }), {
  onEvent: ({ type, path, reason }) =>
    console.log(`${type} ${path}${reason ? ` (${describeExit(reason)})` : ''}`),
});

app.actorAt('app/door').send({ type: 'push' });
app.actorAt('app/door').send({ type: 'slam' });
await setImmediate();
const { state, restarts } = app.tree().children[1];
console.log(`the door is ${state} after ${restarts} restart`);

await app.stop();
