/** `coppice start`: the daemon under its lifeline, on the user's logins or as a demo, saying plainly which. */
import { spawnSync } from 'node:child_process';
import { rmSync, symlinkSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { findHome } from '../app/home.js';
import { Lifeline } from '../app/lifeline/index.js';
import type { Ready } from '../app/lifeline/protocol.js';
import { demoLink } from './client.js';
import { print } from './output.js';
import { playScene } from './scene.js';

export interface StartOptions {
  demo?: boolean;
  orDemo?: boolean;
}

export async function start({ demo, orDemo }: StartOptions): Promise<void> {
  if (demo) return runDemo();
  const loggedIn = orDemo ? firstLoggedIn() : undefined;
  if (orDemo && !loggedIn) {
    print('No agent CLI is logged in, so this is the demo.');
    return runDemo();
  }
  await new Lifeline({
    home: findHome(),
    env: { COPPICE_FRAMEWORK: loggedIn, ...process.env },
    onFirstReady(ready) {
      print(`coppice is running ${ready.title} on your own login, in ${ready.workspace}.`);
      if (!loggedIn) print('If you have not installed it or logged in yet, `coppice doctor` says how.');
      print(whatNext(ready));
    },
  }).run();
}

async function runDemo(): Promise<void> {
  const { home, env, prompts, remove } = await (await import('../demo/index.js')).prepareDemo();
  // The scene's calls must reach this daemon, even if a real one is running.
  process.env.COPPICE_HOME = home;
  const onFirstReady = async (ready: Ready): Promise<void> => {
    rmSync(demoLink(), { force: true });
    symlinkSync(home, demoLink());
    print(
      'coppice is in demo mode: the real CLIs, a scripted model and no account. It is all removed when you stop it.',
    );
    print(`Its home is COPPICE_HOME=${home}\n`);
    await playScene(prompts).catch((error: Error) =>
      print(`The opening scene was cut short: ${error.message}`),
    );
    print(`\n${whatNext(ready)}`);
  };
  try {
    await new Lifeline({ home, env, onFirstReady }).run();
  } finally {
    rmSync(demoLink(), { force: true });
    await (await import('../app/daemon.js')).endAgents(home);
    await remove();
  }
}

function firstLoggedIn(): string {
  const script = fileURLToPath(new URL('../app/logged-in.js', import.meta.url));
  const { status, stdout, stderr } = spawnSync(process.execPath, [script], { encoding: 'utf8' });
  if (status !== 0) throw new Error(stderr);
  return stdout;
}

function whatNext({ url, otherFramework }: Ready): string {
  const coppice = process.env.npm_lifecycle_event ? 'npx coppice' : 'coppice';
  const steps = [
    'send notes "Hello"',
    `send notes "/route ${otherFramework}"`,
    'send notes "Are you still there?"',
    'tree',
    'inspect',
    'attach notes',
  ];
  return `It listens on ${url}. Ctrl-C stops it. In another terminal, try:\n\n${steps.map((step) => `  ${coppice} ${step}\n`).join('')}`;
}
