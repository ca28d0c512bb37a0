import type { Runtime } from './runtime.js';

/** Says that a part is degraded by `cause`, or with none that it is well. Only a change is published. */
export function reportHealth({ bus, health }: Runtime, part: string, cause: string | undefined): void {
  if (cause === health.degradations().find((it) => it.part === part)?.cause) return;
  bus.publish(`${part}.${cause ? 'degraded' : 'healed'}` as never, (cause ? { cause } : {}) as never);
}
