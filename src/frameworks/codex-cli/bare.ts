/** How Codex is run for completions: no tools, and none of the user's hooks, skills or memory. */
import { randomUUID } from 'node:crypto';
import { rename, writeFile } from 'node:fs/promises';
import type { Installation } from '../framework.js';
import { runCli } from '../run.js';
import { configFlag } from './flags.js';

const SWITCHED_OFF = [
  ...[
    'apps',
    'browser_use',
    'computer_use',
    'goals',
    'hooks',
    'image_generation',
    'memories',
    'multi_agent',
    'plugins',
    'shell_snapshot',
    'shell_tool',
    'sleep_tool',
    'tool_suggest',
    'unbounded_connection_retries',
    'unified_exec',
    'view_image',
  ].map((feature) => `features.${feature}`),
  'agents.enabled',
  'include_collaboration_mode_instructions',
  'include_environment_context',
  'include_permissions_instructions',
  'skills.include_instructions',
  'tools.experimental_request_user_input.enabled',
  'tools.update_plan.enabled',
];

const NO_TOOLS = {
  tool_mode: 'direct',
  apply_patch_tool_type: null,
  experimental_supported_tools: [],
  supports_search_tool: false,
};

/** Some tools come with a model, and no setting removes them. So Codex gets its own catalog back, without them. */
export async function bareFlags(cli: Installation, catalogFile: string): Promise<string[]> {
  const { ok, stdout } = await runCli(cli, ['debug', 'models']);
  if (!ok) throw new Error('Codex did not list its models. Run `codex debug models` to see why.');
  const models = (JSON.parse(stdout) as { models: object[] }).models.map((model) => ({
    ...model,
    ...NO_TOOLS,
  }));
  // Another worker may be reading it.
  const draft = `${catalogFile}.${randomUUID()}`;
  await writeFile(draft, JSON.stringify({ models }), { mode: 0o600 });
  await rename(draft, catalogFile);
  return [
    ...SWITCHED_OFF.flatMap((key) => configFlag(key, false)),
    ...configFlag('web_search', 'disabled'),
    ...configFlag('notify', []),
    ...configFlag('project_doc_max_bytes', 0),
    ...configFlag('model_catalog_json', catalogFile),
  ];
}
