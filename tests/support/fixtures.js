import { onTestFinished } from 'vitest';
import { World } from './world.js';

/** A world, not yet started, that ends with the test. A failed test shows its daemon's log. */
export async function worldForTest(config, env) {
  const world = await World.create(config, env);
  onTestFinished(({ task }) => {
    if (task.result?.state === 'fail') console.error(world.log.slice(-6000));
    return world.close();
  });
  return world;
}
