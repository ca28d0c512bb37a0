/** Serves `completion.run`: picks an adapter, keeps the deadline, checks the answer, and records what it cost. */
import { randomUUID } from 'node:crypto';
import { FRAMEWORK_NAMES, type FrameworkName, frameworks } from '../../frameworks/index.js';
import { tierOf } from '../../frameworks/installations.js';
import { ProviderError } from '../../frameworks/worker.js';
import { attributionKey } from '../../policies/burn.js';
import { Refusal } from '../../policies/refusal.js';
import { rankAdapters, sumTokens } from '../../policies/usage.js';
import type { WorkerSpec } from '../../supervisors/index.js';
import { within } from '../binding.js';
import { ADAPTERS } from './adapters.js';
import { type Completion, type CompletionRequest, DEFAULT_TIMEOUT_MS } from './complete.js';
import type { Pool } from './pool.js';
import { compileSchema } from './schema.js';
import type { CompletionRuntime } from './settings.js';
import { asProviderError, reportEvent } from './slot.js';
import { costSnapshot, ledgerOf } from './usage.js';

declare module '../../bus/index.js' {
  interface Subjects {
    /** `outcome` is `answered`, or the error's code. */
    'completion.ended': { caller: string; adapter?: string; outcome: string; durationMs: number };
  }
}

/** The failures that say nothing of whether another adapter would answer. */
const WORTH_A_FALLBACK = ['unavailable', 'quota'];

export function completionService(
  runtime: CompletionRuntime,
  pools: Pool[],
  admit: (key: string) => void,
): WorkerSpec {
  const { bus } = runtime;
  return {
    id: 'completions',
    start(scope) {
      const running = new Map<string, AbortController>();
      const serve = async ({ id = randomUUID(), ...request }: CompletionRequest & { id?: string }) => {
        const { caller, timeoutMs = DEFAULT_TIMEOUT_MS } = request;
        const began = performance.now();
        const report = (outcome: string, adapter?: string): void =>
          bus.publish('completion.ended', {
            caller,
            adapter,
            outcome,
            durationMs: performance.now() - began,
          });
        const control = new AbortController();
        const expire = (): void =>
          control.abort(new ProviderError('timeout', `No answer within ${timeoutMs} ms.`));
        const deadline = setTimeout(expire, timeoutMs);
        running.set(id, control);
        try {
          admit(attributionKey(caller, request.prompt));
          const completion = await route(runtime, pools, request, control.signal);
          report('answered', completion.adapter);
          return completion;
        } catch (error) {
          const refusal = error instanceof Refusal ? error : asProviderError(error);
          report(refusal.code);
          throw refusal;
        } finally {
          clearTimeout(deadline);
          running.delete(id);
        }
      };
      bus.serve('completion.run', serve, within(scope));
      bus.subscribe(
        'completion.cancel',
        ({ id }) => running.get(id)?.abort(new ProviderError('aborted', 'The caller has gone.')),
        within(scope),
      );
      scope.defer(() => {
        for (const control of running.values())
          control.abort(new ProviderError('unavailable', 'The completion service was stopped.'));
      });
    },
  };
}

async function route(
  runtime: CompletionRuntime,
  pools: Pool[],
  request: CompletionRequest,
  signal: AbortSignal,
): Promise<Completion> {
  const asked = frameworkAskedFor(request);
  const framework = asked ?? runtime.config.framework;
  // A canary is about this machine's CLI.
  const remote =
    request.caller !== 'canary' && (await runtime.workers.complete?.({ ...request, framework }, signal));
  if (remote) return remote;
  const local = asked ?? firstAvailable(runtime);
  const [first, fallback] = choosePools(runtime, pools, local, request.adapter) as [Pool, Pool?];
  try {
    return await answer(runtime, first, request, signal);
  } catch (error) {
    if (!fallback || !(error instanceof ProviderError) || !WORTH_A_FALLBACK.includes(error.kind)) throw error;
    return answer(runtime, fallback, request, signal);
  }
}

/** The default framework or, where that is not installed, one that is. */
const firstAvailable = ({ config, installations }: CompletionRuntime): FrameworkName =>
  [config.framework, ...FRAMEWORK_NAMES].find((name) => installations.isInstalled(name)) ?? config.framework;

/** The framework that a request names, by itself, its adapter or its model. */
function frameworkAskedFor({ adapter, framework, model }: CompletionRequest): FrameworkName | undefined {
  if (adapter === undefined) {
    if (framework || !model || tierOf(model)) return framework;
    return FRAMEWORK_NAMES.find((name) => frameworks[name].ownsModel(model));
  }
  const pinned = ADAPTERS.find(({ name }) => name === adapter);
  if (!pinned) {
    const names = ADAPTERS.map(({ name }) => name).join(', ');
    throw new ProviderError('unsupported', `There is no adapter ${JSON.stringify(adapter)}. Use ${names}.`);
  }
  if (framework && framework !== pinned.framework)
    throw new ProviderError('unsupported', `${adapter} runs ${pinned.framework}, not ${framework}.`);
  return pinned.framework;
}

/** A pin, else by cost, else whichever is there. */
function choosePools(
  runtime: CompletionRuntime,
  pools: Pool[],
  framework: FrameworkName,
  pin?: string,
): Pool[] {
  const candidates = pools.filter(
    ({ adapter, size }) => size > 0 && adapter.framework === framework && (!pin || adapter.name === pin),
  );
  if (candidates.length > 0) return rankAdapters(candidates, () => costSnapshot(runtime));
  throw new ProviderError(
    'unavailable',
    `${pin} is off. It needs ${frameworks[framework].title} and a pool.size above 0.`,
  );
}

async function answer(
  runtime: CompletionRuntime,
  pool: Pool,
  request: CompletionRequest,
  signal: AbortSignal,
): Promise<Completion> {
  const { installations } = runtime;
  const { adapter } = pool;
  if (request.model) installations.checkModel(adapter.framework, request.model);
  const model = await installations.resolveModel(adapter.framework, request.model);
  const schema = request.schema && (await compileSchema(request.schema));

  const ask = async (prompt: string): Promise<Completion> => {
    const began = performance.now();
    const answered = await pool
      .ask({ prompt, model }, request.caller, signal)
      .catch((error: ProviderError) => {
        reportEvent(runtime, adapter, {
          type: 'error',
          message: error.message,
          recoverable: false,
          errorKind: error.kind,
        });
        throw error;
      });
    const { text, usage } = answered;
    ledgerOf(runtime).record({
      id: randomUUID(),
      at: Date.now(),
      key: attributionKey(request.caller, request.prompt),
      source: adapter.name,
      model: answered.model,
      durationMs: performance.now() - began,
      usage,
      drawsCredit: adapter.draws === 'sdk-credit',
    });
    if (text.trim() === '') throw new ProviderError('malformed-response', 'The model gave no answer.');
    return { text, adapter: adapter.name, model: answered.model, usage };
  };
  if (!schema) return ask(request.prompt);

  const prompt = request.prompt + schema.instruction;
  const first = await ask(prompt);
  const reading = schema.read(first.text);
  if (!('fault' in reading)) return { ...first, ...reading };
  const second = await ask(`${prompt}\nAn earlier answer was refused because ${reading.fault}.`);
  const again = schema.read(second.text);
  if ('fault' in again)
    throw new ProviderError('malformed-response', `The answer does not meet the schema: ${again.fault}.`);
  return { ...second, ...again, usage: sumTokens(first.usage, second.usage) };
}
