import { FRAMEWORK_NAMES, type FrameworkName } from '../../frameworks/index.js';
import type { NatsRuntime } from './link.js';

/** What this node offers: the frameworks that its config names or else those installed, and its named workspaces. */
export function abilitiesOf({ config, installations }: NatsRuntime): {
  frameworks: FrameworkName[];
  workspaces: string[];
} {
  const isInstalled = (name: FrameworkName): boolean => {
    try {
      return Boolean(installations.find(name));
    } catch {
      return false;
    }
  };
  return {
    frameworks: config.nats.frameworks ?? FRAMEWORK_NAMES.filter(isInstalled),
    workspaces: Object.keys(config.workspaces),
  };
}
