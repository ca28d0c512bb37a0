import { feedback } from '../../actors/feedback/index.js';
import { Triage } from '../../actors/feedback/triage.js';
import { peers } from '../../actors/peers/index.js';
import { Reception } from '../../actors/peers/reception.js';
import { upgradeNotice } from '../../actors/upgrade.js';
import { feedbackRoutes } from '../../bridges/http/routes/feedback.js';
import { peerRoutes } from '../../bridges/http/routes/peers.js';
import type { Part } from './part.js';

export { peerSettings as extrasSettings } from '../../actors/peers/reception.js';

export const extrasPart: Part = (runtime) => {
  const reception = new Reception(runtime);
  return {
    core: [feedback(runtime)],
    sentinels: [peers(runtime, reception), upgradeNotice(runtime)],
    routes: [...feedbackRoutes(new Triage(runtime)), ...peerRoutes(reception)],
  };
};
