/** The daemon's process, as the lifeline forks it. Status 0 means that it was stopped on purpose. */
import { FRAMEWORK_NAMES, frameworks } from '../frameworks/index.js';
import { Refusal } from '../policies/refusal.js';
import { isNoRoom } from '../store/damage.js';
import { startDaemon } from './daemon.js';
import { findHome } from './home.js';
import { joinLifeline, tellLifeline } from './lifeline/client.js';

const stopAsked = new Promise<void>((resolve) => joinLifeline(resolve));

try {
  const { url, config, stop, stopped } = await startDaemon(findHome());
  void stopAsked.then(() => stop());
  void tellLifeline({
    type: 'ready',
    url,
    workspace: config.workspace,
    title: frameworks[config.framework].title,
    otherFramework: FRAMEWORK_NAMES.find((name) => name !== config.framework),
  });
  await stopped;
  process.exit(0);
} catch (error) {
  if (!(error instanceof Refusal || isNoRoom(error))) throw error;
  const { message } = error as Error;
  await tellLifeline({
    type: 'refused',
    message: isNoRoom(error) ? `${findHome()} cannot be written: ${message}` : message,
  });
  process.exit(1);
}
