// Fails if the product's code could call a model vendor's API. Models are reached only through a framework's CLI.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const SDKS = String.raw`@anthropic-ai/(?:[\w-]*sdk)|openai|@openai/(?:agents|codex-sdk)|@ai-sdk/[\w-]+|@google/gen[\w-]+`;
const RULES = [
  [
    /\bapi\.(anthropic|openai)\.com|chatgpt\.com\/backend-api|generativelanguage\.googleapis/,
    "a vendor's host",
  ],
  [new RegExp(String.raw`(?:from|import|require)\s*\(?\s*['"](?:${SDKS})['"/]`), "a vendor's SDK"],
  [/\/v1\/(messages|responses|chat\/completions)\b/, 'an inference endpoint'],
];

/** The scripted model serves those endpoints, and calls none. */
const SERVER = join('demo', 'model', 'server.ts');

const folders =
  process.argv.length > 2 ? process.argv.slice(2) : ['src', 'web', 'examples'].filter(existsSync);
const faults = folders
  .flatMap((folder) => readdirSync(folder, { recursive: true }).map((file) => join(folder, file)))
  .filter((file) => /\.[cm]?[jt]sx?$/.test(file))
  .flatMap((file) => {
    const rules = file.endsWith(SERVER) ? RULES.slice(0, 2) : RULES;
    return readFileSync(file, 'utf8')
      .split('\n')
      .flatMap((line, index) =>
        rules
          .filter(([pattern]) => pattern.test(line))
          .map(([, what]) => `${file}:${index + 1} names ${what}`),
      );
  });

for (const fault of faults) console.error(`${fault}. Ask through complete() instead.`);
process.exitCode = faults.length > 0 ? 1 : 0;
