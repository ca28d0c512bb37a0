/** What a job is, in the config or in a file of its own. */
import { Cron } from 'croner';
import { z } from 'zod';
import { PRIORITIES } from '../../../policies/jobs.js';
import { messageText, topicName } from '../../inbox.js';
import { SYSTEM_TOPIC } from '../../turns.js';
import { runRequest } from '../runs.js';
import { minutes } from '../settings.js';

export const jobSlug = z
  .string()
  .regex(/^[a-z0-9][a-z0-9_-]{0,63}$/, 'must be up to 64 of a-z, 0-9, "-" and "_"');

const shellCommand = z.string().regex(/^[^\0]+$/, 'must be a shell command');

const timezone = z.string().refine((timeZone) => {
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch {
    return false;
  }
}, 'is not a time zone, such as Europe/Paris');

const schedule = z.string().superRefine((pattern, context) => {
  try {
    if (!new Cron(pattern).nextRun()) context.addIssue('never comes');
  } catch (error) {
    context.addIssue(`is not a cron schedule (${(error as Error).message})`);
  }
});

export const jobShape = runRequest
  .omit({ reportTo: true })
  .extend({
    schedule,
    timezone: timezone.optional(),
    prompt: messageText.optional(),
    skill: z
      .string()
      .regex(/^[\w:.-]+$/, "must be a skill's name")
      .optional(),
    script: shellCommand.optional(),
    gate: shellCommand.optional(),
    priority: z.enum(PRIORITIES).default('medium'),
    expectedMinutes: minutes.default(30),
    enabled: z.boolean().default(true),
    catchUp: z.boolean().default(true),
    overlap: z.enum(['skip', 'queue']).default('skip'),
    topic: topicName.default(SYSTEM_TOPIC),
  })
  .refine(
    ({ prompt, skill, script }) => [prompt, skill, script].filter(Boolean).length === 1,
    'needs exactly one of prompt, skill and script',
  );

export type Job = z.infer<typeof jobShape> & { slug: string };

export const jobKeys = z.object({
  jobs: z.record(jobSlug, jobShape).default({}),
  maxJobs: z.int().min(1).default(2),
});
export type JobSettings = z.infer<typeof jobKeys>;

const lastWorkedOut = new WeakMap<Job, { after: number; next: number }>();

/** Its first scheduled time after `after`. Time zones are slow, so the last answer is kept while it holds. */
export function nextTime(job: Job, after: number): number {
  const last = lastWorkedOut.get(job);
  if (last && last.after <= after && after < last.next) return last.next;
  const next =
    new Cron(job.schedule, { timezone: job.timezone }).nextRun(new Date(after))?.getTime() ?? Infinity;
  lastWorkedOut.set(job, { after, next });
  return next;
}
