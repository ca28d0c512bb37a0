/** Makes the store's faults a visible state, and keeps a full disk from spending the tree's restart budgets. */
import { fromPromise } from 'xstate';
import { storeWatchMachine } from '../../machines/store-watch.js';
import { describeDamage, listDamaged } from '../../store/damage.js';
import type { Connection } from '../../store/database.js';
import type { ChildSpec, WorkerSpec } from '../../supervisors/index.js';
import { bind } from '../binding.js';
import type { Runtime } from '../runtime.js';
import { announce, SYSTEM_TOPIC } from '../turns.js';

/** Through these the fault is seen, refused and mended. */
const NEVER_PARKED = ['store-watch', 'inbox', 'http'];

export function storeWatch(runtime: Runtime): WorkerSpec {
  const { bus, home } = runtime;
  const { db } = runtime.store;
  const about = (): { cause?: string } => {
    if (db.lackOfRoom)
      return {
        cause: `The store cannot be written (${db.lackOfRoom.message}). Free some space for ${home}.`,
      };
    const damaged = listDamaged(home);
    return damaged.length > 0 ? { cause: describeDamage(home, damaged) } : {};
  };
  const machine = storeWatchMachine.provide({
    actors: { probe: fromPromise(async () => db.probe()) },
    guards: { lacksRoom: () => !!db.lackOfRoom, hasDamagedFiles: () => listDamaged(home).length > 0 },
  });
  return {
    id: 'store-watch',
    start(scope) {
      const actor = bind(scope, bus, machine, { prefix: 'store', about });
      const onFull = (): void => actor.send({ type: 'write.failed' });
      db.faults.on('full', onFull);
      scope.defer(() => db.faults.off('full', onFull));
      for (const name of db.lackOfRoom ? [] : listDamaged(home))
        announce(runtime, SYSTEM_TOPIC, describeDamage(home, [name]), name);
    },
  };
}

/** A worker that is restarted while there is no room would only crash again, so it is parked until there is. */
export function parkedWhileFull<Spec extends ChildSpec>(spec: Spec, db: Connection): Spec {
  if (spec.type === 'supervisor') {
    if (!Array.isArray(spec.children)) return spec;
    return { ...spec, children: spec.children.map((child) => parkedWhileFull(child, db)) };
  }
  if (NEVER_PARKED.includes(spec.id)) return spec;
  const start: WorkerSpec['start'] = (scope) => {
    if (!db.lackOfRoom) return spec.start(scope);
    const unpark = (): void => scope.crash(new Error('It was parked, and the store has room again.'));
    db.faults.once('room', unpark);
    scope.defer(() => db.faults.off('room', unpark));
    return undefined;
  };
  return { ...spec, start };
}
