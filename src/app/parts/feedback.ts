/** Feedback: reports of faults, clustered so that each fault is one line. See docs/feedback.md. */
import { feedback } from '../../actors/feedback/index.js';
import { Triage } from '../../actors/feedback/triage.js';
import { feedbackRoutes } from '../../bridges/http/routes/feedback.js';
import type { Part } from './part.js';

export const feedbackPart: Part = (runtime) => ({
  core: [feedback(runtime)],
  routes: feedbackRoutes(new Triage(runtime)),
});
