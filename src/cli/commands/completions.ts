import type { Command } from 'commander';
import type { Completion } from '../../actors/completions/complete.js';
import { Refusal } from '../../policies/refusal.js';
import { call, findDaemon } from '../client.js';
import { textOf } from '../input.js';
import { JSON_FLAG, type JsonOption, print } from '../output.js';
import { withProgress } from '../progress.js';

interface AskOptions extends JsonOption {
  framework?: string;
  model?: string;
  adapter?: string;
  schema?: string;
  timeout?: string;
}

export function completionsCommands(program: Command): void {
  program
    .command('ask')
    .description('answer one prompt, with no tools and no history')
    .argument('<prompt>', 'the prompt, or - to read it from stdin')
    .option('--framework <name>', "instead of the config's default")
    .option('--model <name>', 'a tier or a model id')
    .option('--adapter <name>', 'instead of routing by cost')
    .option('--schema <json>', 'a JSON Schema, or a file that holds one, for the answer to meet')
    .option('--timeout <seconds>', 'how long to wait (default: 120)')
    .option(...JSON_FLAG)
    // A prompt may start with a dash.
    .allowUnknownOption()
    .action(ask);
}

async function ask(argument: string, { json, schema, timeout, ...choices }: AskOptions): Promise<void> {
  if (timeout !== undefined && !(Number(timeout) > 0))
    throw new Refusal('invalid_request', '--timeout takes a number of seconds above 0.');
  findDaemon();
  const body = {
    ...choices,
    schema: schema === undefined ? undefined : await readSchema(schema),
    timeoutMs: timeout && Math.ceil(Number(timeout) * 1000),
    prompt: await textOf(argument),
  };
  const completion = await withProgress('Asking', call<Completion>('/completions', { body }));
  print(json ? JSON.stringify(completion) : completion.text);
}

async function readSchema(given: string): Promise<unknown> {
  if (!given.trimStart().startsWith('{'))
    return (await import('../../app/jsonc.js')).readJsonc(given) ?? null;
  try {
    return JSON.parse(given);
  } catch (error) {
    throw new Refusal('invalid_request', `--schema: ${(error as Error).message}`);
  }
}
