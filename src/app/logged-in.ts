/** Prints the name of the first framework that is logged in. A process of its own, to keep the lifeline small. */
import { FRAMEWORK_NAMES, type FrameworkName, frameworks } from '../frameworks/index.js';
import { Installations } from '../frameworks/installations.js';
import { loadConfig } from './config.js';
import { findHome } from './home.js';

try {
  const config = loadConfig(findHome());
  const installations = new Installations(config);
  const isLoggedIn = async (name: FrameworkName): Promise<boolean> =>
    frameworks[name].isLoggedIn(installations.find(name));
  for (const name of new Set([config.framework, ...FRAMEWORK_NAMES])) {
    if (!(await isLoggedIn(name).catch(() => false))) continue;
    process.stdout.write(name);
    break;
  }
} catch (error) {
  process.stderr.write((error as Error).message);
  process.exitCode = 1;
}
