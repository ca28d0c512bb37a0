import { createInterface } from 'node:readline';
import type { Command } from 'commander';
import { Refusal } from '../../policies/refusal.js';
import { open } from '../client.js';
import { JSON_FLAG, type JsonOption, print, show, table } from '../output.js';

export function capabilitiesCommands(program: Command): void {
  program
    .command('capabilities')
    .description('show what coppice can do with each framework')
    .argument('[name]', 'ask about one capability')
    .option(...JSON_FLAG)
    .action(showCapabilities);

  program
    .command('transcript')
    .description("print a topic's transcript as canonical events, one JSON object a line")
    .argument('<topic>', 'its name')
    .option('-f, --follow', 'go on as it grows', false)
    .option('--raw', 'include the rows that have no canonical meaning', false)
    .option('--from <offset>', 'start after the event that has this offset', '0')
    .action(async (topic: string, options: Record<string, string>) => {
      const input = await open(
        `/topics/${encodeURIComponent(topic)}/transcript?${new URLSearchParams(options)}`,
        {},
      );
      try {
        for await (const line of createInterface({ input })) print(line);
      } catch {
        throw new Refusal('disconnected', 'The daemon has gone. Carry on with --from and the last offset.');
      }
    });

  const credentials = program.command('credentials').description('store a token or key for one framework');
  const manager = () => import('../credentials.js');
  credentials
    .command('list', { isDefault: true })
    .description('name the stored credentials')
    .action(async () => (await manager()).listCredentials());
  credentials
    .command('set <framework> <variable>')
    .description('store the value on standard input')
    .action(async (framework: string, variable: string) =>
      (await manager()).setCredential(framework, variable),
    );
  credentials
    .command('remove <framework> <variable>')
    .description('forget one')
    .action(async (framework: string, variable: string) =>
      (await manager()).removeCredential(framework, variable),
    );
}

async function showCapabilities(asked: string | undefined, options: JsonOption): Promise<void> {
  const { frameworks } = await import('../../frameworks/index.js');
  const declared = Object.entries(frameworks).map(
    ([name, { capabilities }]) => [name, capabilities.filter((it) => !asked || it === asked)] as const,
  );
  const names = [...new Set(declared.flatMap(([, capabilities]) => capabilities))].sort();
  if (names.length === 0)
    throw new Refusal('unsupported', `${JSON.stringify(asked)} is unsupported on every framework.`);
  show(Object.fromEntries(declared), options, () =>
    table([
      ['capability', ...Object.keys(frameworks)],
      ...names.map((name) => [
        name,
        ...declared.map(([, has]) => (has.includes(name) ? 'yes' : 'unsupported')),
      ]),
    ]),
  );
}
