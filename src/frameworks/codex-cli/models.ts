/** Codex has no aliases, so a tier is the first current model of its family that the CLI lists. */
import type { Installation, Tier } from '../framework.js';
import { runCli } from '../run.js';

interface ListedModel {
  slug: string;
  visibility: string;
  priority: number;
  upgrade?: unknown;
}

const FAMILIES: Record<Tier, RegExp> = { fast: /luna|mini/, balanced: /sol/, capable: /./ };

const listings = new WeakMap<Installation, string[]>();

export async function modelFor(tier: Tier, cli: Installation): Promise<string | undefined> {
  const models = listings.get(cli) ?? (await listModels(cli));
  listings.set(cli, models);
  return models.find((slug) => FAMILIES[tier].test(slug)) ?? models[0];
}

async function listModels(cli: Installation): Promise<string[]> {
  const { ok, stdout } = await runCli(cli, ['debug', 'models', '--bundled']);
  if (!ok)
    throw new Error('Codex did not list its models. Name them under frameworkModelTiers in config.json.');
  return (JSON.parse(stdout) as { models: ListedModel[] }).models
    .filter(({ visibility, upgrade }) => visibility === 'list' && !upgrade)
    .sort((a, b) => a.priority - b.priority)
    .map(({ slug }) => slug);
}
