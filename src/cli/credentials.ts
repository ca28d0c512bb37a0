/** Manages the stored credentials. A value comes only by standard input, and is never printed. */
import { mkdirSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { loadConfig } from '../app/config.js';
import { findHome, writeWhole } from '../app/home.js';
import { parseInput } from '../bridges/parse.js';
import { type FrameworkName, frameworkName, frameworks } from '../frameworks/index.js';
import { Installations } from '../frameworks/installations.js';
import { checkCredential, credentialsFile, readCredentials } from '../frameworks/stored-credentials.js';
import { Refusal } from '../policies/refusal.js';
import { print, table } from './output.js';

export function listCredentials(): void {
  const rows = Object.entries(readCredentials(findHome())).flatMap(([framework, variables]) =>
    Object.keys(variables).map((variable) => [framework, variable]),
  );
  print(table(rows) || 'No credential is stored.');
}

export async function setCredential(name: string, variable: string): Promise<void> {
  const framework = parseInput(frameworkName, name);
  // A terminal would show it as it is typed.
  const value = process.stdin.isTTY ? '' : (await text(process.stdin)).trim();
  checkCredential(framework, variable, value);

  const { binary, env } = new Installations(loadConfig(findHome())).locate(framework);
  if (!(await frameworks[framework].isLoggedIn({ binary, env: { ...env, [variable]: value } })))
    throw new Refusal('bad_credential', `${frameworks[framework].title} is not logged in by ${variable}.`);
  save(framework, { [variable]: value });
}

export function removeCredential(name: string, variable: string): void {
  const framework = parseInput(frameworkName, name);
  if (!Object.hasOwn(readCredentials(findHome())[framework] ?? {}, variable))
    throw new Refusal('not_found', `No such credential is stored for ${framework}.`);
  save(framework, { [variable]: undefined });
}

function save(framework: FrameworkName, change: Record<string, string | undefined>): void {
  const home = findHome();
  const stored = readCredentials(home);
  mkdirSync(home, { recursive: true, mode: 0o700 });
  writeWhole(credentialsFile(home), { ...stored, [framework]: { ...stored[framework], ...change } });
  print('Saved. It takes effect when coppice next starts.');
}
