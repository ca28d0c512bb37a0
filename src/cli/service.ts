/** `coppice service`. It writes the unit and enables nothing. No credential is copied into it. */
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { loadConfig } from '../app/config.js';
import { findHome, makeHome } from '../app/home.js';
import { MANAGERS } from '../app/service.js';
import { frameworks } from '../frameworks/index.js';
import { Refusal } from '../policies/refusal.js';
import { print } from './output.js';

export interface ServiceOptions {
  manager: keyof typeof MANAGERS;
  print?: boolean;
  force?: boolean;
}

export function writeService({ manager, print: onlyPrint, force }: ServiceOptions): void {
  const home = findHome();
  // What would stop the service is better refused now.
  loadConfig(home);
  const { path, text, enable } = MANAGERS[manager]({
    command: [process.execPath, fileURLToPath(new URL('main.js', import.meta.url)), 'start'],
    cwd: process.cwd(),
    home,
    env: { COPPICE_HOME: home, PATH: process.env.PATH ?? '/usr/bin:/bin' },
  });
  if (onlyPrint) {
    print(text.trimEnd());
    return;
  }
  if (!force && existsSync(path) && readFileSync(path, 'utf8') !== text)
    throw new Refusal('unit_exists', `${path} is already there, and differs. Add --force to replace it.`);
  makeHome(home);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
  print(
    `Wrote ${path}. To start it, now and from now on:\n\n${enable.map((line) => `  ${line}`).join('\n')}`,
  );

  const inherited = Object.values(frameworks).flatMap(({ inheritedVariables }) => inheritedVariables);
  const left = [...inherited, 'COPPICE_FRAMEWORK', 'COPPICE_TELEGRAM_TOKEN'].filter(
    (name) => process.env[name],
  );
  if (left.length > 0)
    print(`\nThe service will not have ${left.join(', ')}. Put what it needs in config.json.`);
}
