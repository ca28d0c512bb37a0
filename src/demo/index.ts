/** A throw-away world for the demo: its own home, workspace and CLI settings, and a scripted model on loopback. */
import { EventEmitter } from 'node:events';
import { mkdir, mkdtemp, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findClis } from './clis.js';
import { startModel } from './model/index.js';
import { pinnedClis, prepareSandbox } from './sandbox.js';
import { demoScript } from './script.js';

export interface Demo {
  home: string;
  /** All that the daemon needs to inherit. It leads to no real account. */
  env: NodeJS.ProcessEnv;
  /** Emits `request` with each prompt that reaches the model. */
  prompts: EventEmitter;
  remove(): Promise<void>;
}

export async function prepareDemo(): Promise<Demo> {
  const clis = findClis(pinnedClis());
  const root = await realpath(await mkdtemp(join(tmpdir(), 'coppice-')));
  const [home, workspace, user] = ['home', 'workspace', 'user'].map((name) => join(root, name)) as [
    string,
    string,
    string,
  ];
  for (const folder of [home, workspace, user]) await mkdir(folder);
  const prompts = new EventEmitter();
  const model = await startModel((request) => {
    prompts.emit('request', request.prompt);
    return demoScript(request);
  });
  const config = { ...(await prepareSandbox(user, model.url)), ...clis, workspace, http: { port: 0 } };
  await writeFile(join(home, 'config.json'), JSON.stringify(config, null, 2));
  return {
    home,
    env: {
      HOME: user,
      PATH: process.env.PATH,
      LANG: process.env.LANG,
      COPPICE_HOME: home,
      COPPICE_LOG_LEVEL: process.env.COPPICE_LOG_LEVEL || 'warn',
    },
    prompts,
    async remove() {
      await model.close();
      await rm(root, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}
