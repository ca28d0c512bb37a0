/** `coppice start`: the daemon in the foreground, on the user's logins or as a demo, saying plainly which. */
import { rmSync, symlinkSync } from 'node:fs';
import { loadConfig } from '../app/config.js';
import { type Daemon, startDaemon } from '../app/daemon.js';
import { findHome } from '../app/home.js';
import { FRAMEWORK_NAMES, type FrameworkName, frameworks } from '../frameworks/index.js';
import { Installations } from '../frameworks/installations.js';
import { demoLink } from './client.js';
import { print } from './output.js';

export interface StartOptions {
  demo?: boolean;
  orDemo?: boolean;
}

export async function start({ demo, orDemo }: StartOptions): Promise<void> {
  if (demo) return runDemo();
  const home = findHome();
  const loggedIn = orDemo ? await firstLoggedIn(home) : undefined;
  if (orDemo && !loggedIn) {
    print('No agent CLI is logged in, so this is the demo.');
    return runDemo();
  }
  const daemon = await startDaemon(home, { COPPICE_FRAMEWORK: loggedIn, ...process.env });
  const { workspace, framework } = daemon.config;
  print(
    `coppice is running ${frameworks[framework].title} on your own login, in ${workspace}.\n${whatNext(daemon)}`,
  );
  await untilStopped(daemon, { all: false });
}

async function runDemo(): Promise<void> {
  const demo = await (await import('../demo/index.js')).prepareDemo();
  try {
    const daemon = await startDaemon(demo.home, demo.env);
    rmSync(demoLink(), { force: true });
    symlinkSync(demo.home, demoLink());
    print(
      'coppice is in demo mode: the real CLIs, a scripted model and no account. It is all removed when you stop it.',
    );
    print(`Its home is COPPICE_HOME=${demo.home}\n${whatNext(daemon)}`);
    await untilStopped(daemon, { all: true });
  } finally {
    rmSync(demoLink(), { force: true });
    await demo.remove();
  }
}

async function firstLoggedIn(home: string): Promise<FrameworkName | undefined> {
  const config = loadConfig(home);
  const installations = new Installations(config);
  const isLoggedIn = async (name: FrameworkName): Promise<boolean> =>
    frameworks[name].isLoggedIn(installations.find(name));
  for (const name of new Set([config.framework, ...FRAMEWORK_NAMES])) {
    if (await isLoggedIn(name).catch(() => false)) return name;
  }
  return undefined;
}

function whatNext({ url, config }: Daemon): string {
  const coppice = process.env.npm_lifecycle_event ? 'npx coppice' : 'coppice';
  const other = FRAMEWORK_NAMES.find((name) => name !== config.framework);
  const steps = [
    'send notes "Hello"',
    `send notes "/route ${other}"`,
    'send notes "Are you still there?"',
    'tree',
    'attach notes',
  ];
  return `It listens on ${url}. In another terminal, try:\n\n${steps.map((step) => `  ${coppice} ${step}\n`).join('')}`;
}

async function untilStopped(daemon: Daemon, options: { all: boolean }): Promise<void> {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => daemon.stop(options));
  await daemon.stopped;
}
