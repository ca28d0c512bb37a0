/** The config keys that guards read. */
import { z } from 'zod';
import { PROFILES } from '../../policies/guards/guard.js';
import { REVIEWER_MODES, REVIEWERS } from '../../policies/guards/reviewers.js';
import type { Runtime } from '../runtime.js';

const nonEmpty = z.string().min(1);
const patterns = z
  .array(nonEmpty.max(1000).refine((it) => !it.startsWith('!'), 'cannot be negated: use the other list'))
  .max(200);
const lists = z.strictObject({ allow: patterns.optional(), deny: patterns.default([]) }).prefault({});
const when = z.enum(['off', 'unattended', 'always']).default('unattended');
const deadline = z.int().min(100).max(600_000);

const reviewers = z
  .record(
    nonEmpty,
    z.strictObject({
      mode: z.enum(REVIEWER_MODES).optional(),
      question: nonEmpty.optional(),
      grave: z.boolean().optional(),
    }),
  )
  .superRefine((given, context) => {
    for (const [name, { question }] of Object.entries(given)) {
      if (question || Object.hasOwn(REVIEWERS, name)) continue;
      context.addIssue({ code: 'custom', path: [name], message: 'is not built in, so it needs a question' });
    }
  });

export const guardsSettings = z.object({
  guards: z
    .strictObject({
      level: z.literal([1, 2]).default(1),
      externalOperations: z.enum(PROFILES).default('collaborative'),
      tools: lists,
      paths: lists,
      advisers: z.boolean().default(true),
      identity: nonEmpty
        .max(2000)
        .default('You are an AI agent that acts for your user. Do not pass yourself off as them.'),
      abilities: z.record(nonEmpty, nonEmpty).default({}),
      claims: z.strictObject({ when }).prefault({}),
      scope: z
        .strictObject({
          when,
          actions: z.int().min(1).default(20),
          minAgeMs: z.int().min(0).default(300_000),
        })
        .prefault({}),
      review: z
        .strictObject({
          enabled: z.boolean().default(false),
          reviewers: reviewers.default({}),
          externalTopics: patterns.default([]),
          model: nonEmpty.default('fast'),
          triageTimeoutMs: deadline.default(5000),
          timeoutMs: deadline.default(8000),
        })
        .prefault({}),
    })
    .prefault({}),
});

type GuardsSettings = z.infer<typeof guardsSettings>;

/** The session's core calls guards without knowing of their keys. */
export const settingsOf = (runtime: Runtime): GuardsSettings['guards'] =>
  (runtime as Runtime<GuardsSettings>).config.guards;

export function abilitiesOf(runtime: Runtime): Record<string, string> {
  const projects = Object.entries(runtime.config.workspaces).map(([name, path]) => [
    name,
    `it is a workspace, at ${path}.`,
  ]);
  return { ...Object.fromEntries(projects), ...settingsOf(runtime).abilities };
}
