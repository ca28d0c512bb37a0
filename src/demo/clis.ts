/** Which CLIs the demo runs: the pinned ones of a clone, or else the user's own, with none of their settings. */
import { FRAMEWORK_NAMES, type FrameworkName, frameworks } from '../frameworks/index.js';
import { Installations } from '../frameworks/installations.js';
import { Refusal } from '../policies/refusal.js';

type BinaryPaths = Partial<Record<FrameworkName, string>>;

export function findClis(pinned: BinaryPaths): {
  framework: FrameworkName;
  frameworkBinaryPaths: BinaryPaths;
} {
  const installations = new Installations({
    frameworkBinaryPaths: pinned,
    frameworkEnv: {},
    frameworkDefaultModels: {},
    frameworkModelTiers: {},
  });
  const installed = FRAMEWORK_NAMES.filter((name) => installations.isInstalled(name));
  const [framework] = installed;
  if (!framework) {
    const commands = FRAMEWORK_NAMES.map((name) => `\n  ${frameworks[name].installCommand}`).join('');
    throw new Refusal(
      'missing_binary',
      `The demo needs no account, but it runs a real agent CLI. Install one, or both:\n${commands}`,
    );
  }
  const paths = installed.map((name) => [name, installations.locate(name).binary]);
  return { framework, frameworkBinaryPaths: Object.fromEntries(paths) };
}
