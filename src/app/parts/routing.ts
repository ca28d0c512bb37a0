/** Suggest and confirm: a framework and model for each task, in topics set to `/route auto`. See docs/routing.md. */
import { Adviser } from '../../actors/routing/adviser.js';
import { routing } from '../../actors/routing/index.js';
import { routingRoute } from '../../bridges/http/routes/routing.js';
import type { Part } from './part.js';

export { routingSettings } from '../../actors/routing/adviser.js';

export const routingPart: Part = (runtime) => {
  const adviser = new Adviser(runtime);
  return { sentinels: [routing(runtime, adviser)], routes: [routingRoute(adviser)] };
};
