import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import { call, findDaemon } from '../client.js';
import { JSON_FLAG, type JsonOption, show } from '../output.js';

const newLink = (): Promise<{ url: string; expiresAt: number }> => call('/inspector/links', { body: {} });

export function inspectCommands(program: Command): void {
  program
    .command('inspect')
    .description('open the live inspector in a browser')
    .option('--no-open', 'only print the link')
    .option(...JSON_FLAG)
    .action(async (options: JsonOption & { open: boolean }) => {
      show(
        await newLink(),
        options,
        ({ url }) => `This link signs one browser in, within 5 minutes:\n${url}`,
      );
      const hasScreen = process.platform === 'darwin' || process.env.DISPLAY || process.env.WAYLAND_DISPLAY;
      if (options.open && !options.json && hasScreen) openBrowser((await newLink()).url);
    });
}

/** The link goes by way of a private file, since anyone on the machine can read a browser's arguments. */
function openBrowser(url: string): void {
  const file = join(findDaemon().home, 'inspector.html');
  writeFileSync(file, `<!doctype html><meta http-equiv="refresh" content="0;url=${url}">`, { mode: 0o600 });
  spawn(process.platform === 'darwin' ? 'open' : 'xdg-open', [file], { detached: true, stdio: 'ignore' })
    // The printed link still works.
    .on('error', () => {})
    .unref();
}
