/** Upkeep: the store's faults, orphaned panes, the line to the lifeline, and word of an upgrade. See docs/operations.md. */
import { z } from 'zod';
import { within } from '../../actors/binding.js';
import { reaper, reaperSettings } from '../../actors/operations/reaper.js';
import { storeWatch } from '../../actors/operations/store-watch.js';
import { upgradeNotice } from '../../actors/upgrade.js';
import { LIFELINE_DEFAULTS } from '../../policies/revival.js';
import { askLifeline } from '../lifeline/client.js';
import type { Part } from './part.js';

export const operationsSettings = z.object({
  ...reaperSettings.shape,
  lifeline: z
    .strictObject({
      checkSeconds: z.number().min(0.1).max(3600).default(LIFELINE_DEFAULTS.checkSeconds),
      backoffSeconds: z.number().min(0.01).max(3600).default(LIFELINE_DEFAULTS.backoffSeconds),
      breakerFailures: z.int().min(1).default(LIFELINE_DEFAULTS.breakerFailures),
    })
    .prefault({}),
});

export const operationsPart: Part = (runtime) => ({
  // A worker's notices reach the same owner, who would hear of one upgrade from every machine.
  sentinels: [reaper(runtime), ...(runtime.config.role === 'worker' ? [] : [upgradeNotice(runtime)])],
  core: [
    storeWatch(runtime),
    {
      id: 'lifeline-link',
      start(scope) {
        runtime.bus.serve('lifeline.ask', ({ verb }) => askLifeline(verb), within(scope));
      },
    },
  ],
});
