/** Work that nobody watches: runs, jobs, the sentinels and the notifier. See docs/unattended.md and docs/jobs.md. */
import { z } from 'zod';
import { callTracker } from '../../actors/unattended/call-tracker.js';
import { instructionsVerifier, regrounder } from '../../actors/unattended/grounding.js';
import { jobKeys } from '../../actors/unattended/jobs/job.js';
import { scheduler } from '../../actors/unattended/jobs/scheduler.js';
import { notifier } from '../../actors/unattended/notifier.js';
import { promptGate } from '../../actors/unattended/prompt-gate.js';
import { recordsOf } from '../../actors/unattended/records.js';
import { idleSentinel, runKeeper } from '../../actors/unattended/run-keeper.js';
import { unattendedKeys } from '../../actors/unattended/settings.js';
import { stallSentinel } from '../../actors/unattended/stall.js';
import { watchdogSentinel } from '../../actors/unattended/watchdog.js';
import { unattendedRoutes } from '../../bridges/http/routes/unattended.js';
import { jobSource } from '../job-files.js';
import type { Part } from './part.js';

export const unattendedSettings = z.object({ ...unattendedKeys.shape, ...jobKeys.shape });

const SENTINELS = [
  ['stall', stallSentinel],
  ['watchdog', watchdogSentinel],
  ['promptGate', promptGate],
  ['instructions', instructionsVerifier],
  ['regrounding', regrounder],
] as const;

export const unattendedPart: Part = (runtime) => ({
  // In `core`, so that they listen before any part that may post, or replay its hooks, as it starts.
  core: [notifier(runtime), callTracker(runtime)],
  topic(topic) {
    const run = recordsOf(runtime).runs.openIn(topic.id);
    const wanted = SENTINELS.filter(([key]) => runtime.config.sentinels[key].enabled);
    return [...wanted.map(([, spec]) => spec(runtime, topic)), ...(run ? [idleSentinel(runtime, run)] : [])];
  },
  // A worker only hosts sessions. Its daemon keeps the deadlines and the schedule.
  sentinels:
    runtime.config.role === 'worker' ? [] : [runKeeper(runtime), scheduler(runtime, jobSource(runtime))],
  routes: unattendedRoutes(runtime),
});
