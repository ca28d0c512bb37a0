/** Binds the slot machine to a worker process, and to the pool that gives it jobs. */
import { statSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { fromPromise } from 'xstate';
import type { FrameworkName } from '../../frameworks/index.js';
import { ProviderError, type ProviderEvent, type Worker } from '../../frameworks/worker.js';
import { slotMachine } from '../../machines/slot.js';
import { outageOf } from '../../policies/outage.js';
import type { WorkerSpec } from '../../supervisors/index.js';
import { whileActive } from '../binding.js';
import type { Runtime } from '../runtime.js';
import type { Adapter } from './adapters.js';
import type { Job, Pool, Slot } from './pool.js';

const LAUNCH_TIMEOUT_MS = 45_000;

declare module '../../bus/index.js' {
  interface Subjects {
    /** What a worker reports, as `provider.<adapter>.<type>`. */
    'provider.*.*': ProviderEvent & { providerId: string; timestamp: string };
  }
}

export function reportEvent({ bus }: Runtime, { name }: Adapter, event: ProviderEvent): void {
  if (bus.isClosed) return;
  bus.publish(`provider.${name}.${event.type}`, {
    ...event,
    providerId: name,
    timestamp: new Date().toISOString(),
  });
}

/** Where workers run. */
export async function emptyFolder({ config }: Runtime): Promise<string> {
  const folder = join(config.files, 'completions');
  await mkdir(folder, { recursive: true, mode: 0o700 });
  return folder;
}

/** An upgrade replaces the program's file, so no process is needed to notice one. */
export function stampOf({ installations }: Runtime, name: FrameworkName): string {
  if (!installations.isInstalled(name)) return '';
  const { ino, ctimeMs } = statSync(installations.locate(name).binary);
  return `${ino} ${ctimeMs}`;
}

async function startWorker(
  runtime: Runtime,
  adapter: Adapter,
  model: string | undefined,
  signal: AbortSignal,
): Promise<Worker> {
  const cli = runtime.installations.find(adapter.framework);
  const cwd = await emptyFolder(runtime);
  const onEvent = (event: ProviderEvent): void => reportEvent(runtime, adapter, event);
  const launch = new AbortController();
  const giveUp = (): void =>
    launch.abort(new Error(`${cli.binary} was not ready within ${LAUNCH_TIMEOUT_MS / 1000} s.`));
  const timer = setTimeout(giveUp, LAUNCH_TIMEOUT_MS);
  signal.addEventListener('abort', giveUp);
  try {
    signal.throwIfAborted();
    return await adapter.start(cli, { cwd, model, onEvent, signal: launch.signal }, runtime);
  } catch (error) {
    throw launch.signal.aborted ? launch.signal.reason : error;
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', giveUp);
  }
}

export function asProviderError(error: unknown): ProviderError {
  if (error instanceof ProviderError) return error;
  const { kind, cause } = outageOf(error);
  return new ProviderError(kind === 'logged-out' ? 'auth' : 'unavailable', cause);
}

export function slot(runtime: Runtime, pool: Pool, id: string): WorkerSpec {
  const { adapter } = pool;
  return {
    id,
    start(scope) {
      let worker: Worker | undefined;
      let launching: Promise<Worker> | undefined;
      let hasExited = false;
      let stamp = '';
      let job: Job | undefined;
      const endJob = (error: ProviderError): void => {
        job?.reject(error);
        job = undefined;
      };

      const launch = async (): Promise<void> => {
        const model = job ? job.model : await runtime.installations.resolveModel(adapter.framework);
        stamp = stampOf(runtime, adapter.framework);
        launching = startWorker(runtime, adapter, model, scope.signal);
        const started = await launching;
        [worker, hasExited] = [started, false];
        void started.exited.then(() => {
          if (worker !== started || scope.signal.aborted) return;
          hasExited = true;
          actor.send({ type: 'worker.exited' });
        });
      };
      const answer = async (): Promise<void> => {
        const { prompt, model, signal, resolve } = job as Job;
        try {
          // One that gave up while this worker was being launched for it has left no trace here.
          signal.throwIfAborted();
          const aborted = new Promise<never>((_, reject) => signal.addEventListener('abort', reject));
          resolve(await Promise.race([(worker as Worker).ask({ prompt, model }), aborted]));
          job = undefined;
        } catch (error) {
          endJob(asProviderError(error));
          throw error;
        }
      };
      const close = async (): Promise<void> => {
        worker = undefined;
        await (await launching?.catch(() => undefined))?.close();
        launching = undefined;
      };

      // A worker from before an upgrade still serves callers, but would prove nothing of the CLI that is installed.
      const canServe = ({ model, caller }: Job): boolean =>
        worker?.serves(model) === true &&
        (caller !== 'canary' || stamp === stampOf(runtime, adapter.framework));

      const machine = slotMachine.provide({
        actors: {
          launch: fromPromise(launch),
          watchExit: whileActive(() => hasExited && actor.send({ type: 'worker.exited' })),
          answer: fromPromise(answer),
          clear: fromPromise(() => (worker as Worker).clear()),
          close: fromPromise(close),
        },
        guards: {
          hasJob: () => job !== undefined,
          canServeJob: () => job !== undefined && canServe(job),
        },
        actions: {
          reportLaunchFailure(_, { error }) {
            endJob(asProviderError(error));
            pool.launchFailed(asProviderError(error));
          },
        },
      });
      const actor = scope.run(machine, { input: { standing: adapter.standing } });

      const self: Slot = {
        view() {
          const { value, context } = actor.getSnapshot();
          return { state: value, pid: worker?.pid ?? null, failures: context.failures, cause: context.cause };
        },
        isFree: () => !job && !hasExited && actor.getSnapshot().value === 'ready',
        serves: (model) => worker?.serves(model) === true,
        assign(assigned) {
          job = assigned;
          actor.send({ type: 'job.assigned' });
        },
        wake: () => actor.send({ type: 'slot.wake' }),
      };
      pool.slots.add(self);
      // Not from within a transition, where what the pool sent to this slot would wait and its state would be stale.
      const review = scope.guard(() => pool.review());
      actor.subscribe({ next: () => queueMicrotask(review), error: () => {} });
      scope.defer(() => {
        pool.slots.delete(self);
        endJob(new ProviderError('unavailable', 'The slot that had this completion was stopped.'));
        return close();
      });
    },
  };
}
