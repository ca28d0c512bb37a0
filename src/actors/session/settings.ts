/** The config keys that sessions read. */
import { z } from 'zod';
import { TIERS } from '../../frameworks/framework.js';
import { FRAMEWORK_NAMES, frameworkName, frameworks } from '../../frameworks/index.js';
import { tierOf } from '../../frameworks/installations.js';
import { PERMISSION_MODES } from '../../policies/permissions.js';
import { profileSettings } from './profiles.js';

const perFramework = <Value extends z.ZodType>(value: Value) =>
  z.partialRecord(z.enum(FRAMEWORK_NAMES), value).default({});
const nonEmpty = z.string().min(1);
const variables = z.record(
  z.string().regex(/^[A-Za-z_]\w*$/, 'is not a variable name'),
  z.string().refine((value) => !value.includes('\0'), 'holds a NUL character'),
);

/** Any id may be a gateway's own, so only one that is plainly another vendor's is refused. */
const defaultModels = perFramework(nonEmpty).superRefine((models, context) => {
  for (const name of FRAMEWORK_NAMES) {
    const model = models[name];
    if (!model || tierOf(model) || frameworks[name].ownsModel(model)) continue;
    const owner = FRAMEWORK_NAMES.find((other) => frameworks[other].ownsModel(model));
    if (owner) context.addIssue({ code: 'custom', path: [name], message: `${model} is a model of ${owner}` });
  }
});

export const sessionSettings = z.object({
  workspace: nonEmpty,
  /** More workspaces, by name, for topics to choose among. */
  workspaces: z.record(nonEmpty, nonEmpty).default({}),
  /** Where files meant for agents are kept. */
  files: nonEmpty,
  framework: frameworkName,
  topicFrameworks: z.record(z.string(), frameworkName).default({}),
  frameworkBinaryPaths: perFramework(nonEmpty),
  frameworkDefaultModels: defaultModels,
  frameworkModelTiers: perFramework(z.partialRecord(z.enum(TIERS), nonEmpty)),
  frameworkEnv: perFramework(variables),
  ...profileSettings,
  permissions: z.enum(PERMISSION_MODES).default('ask'),
  approvalTimeoutMs: z.int().min(100).max(86_400_000).default(600_000),
  maxSessions: z.int().min(0).default(10),
  /** By default tmux, or node-pty where there is none. */
  terminal: z.enum(['tmux', 'pty']).optional(),
});

export type SessionSettings = z.infer<typeof sessionSettings>;
