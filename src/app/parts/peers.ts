/** Peers: other agents, whose messages go to a one-reply session or to a topic. See docs/peers.md. */
import { peers } from '../../actors/peers/index.js';
import { Reception } from '../../actors/peers/reception.js';
import { peerRoutes } from '../../bridges/http/routes/peers.js';
import type { Part } from './part.js';

export { peerSettings } from '../../actors/peers/reception.js';

export const peersPart: Part = (runtime) => {
  const reception = new Reception(runtime);
  return { sentinels: [peers(runtime, reception)], routes: peerRoutes(reception) };
};
