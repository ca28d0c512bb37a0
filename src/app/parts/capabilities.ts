import { z } from 'zod';
import { contextWatch } from '../../actors/capabilities/context-watch.js';
import { fileInbox } from '../../actors/capabilities/file-inbox.js';
import { launches } from '../../actors/session/profiles.js';
import { transcriptRoute } from '../../bridges/http/routes/transcripts.js';
import type { Part } from './part.js';

export const capabilitiesSettings = z.object({
  /** 0 switches the warning off. */
  contextWarningPercent: z.int().min(0).max(100).default(80),
});

export const capabilitiesPart: Part = (runtime) => {
  const { contextWarningPercent, role } = runtime.config;
  // Reads AGENT.md and the stored credentials now, along with the config.
  launches(runtime);
  return {
    sentinels: contextWarningPercent > 0 ? [contextWatch(runtime, contextWarningPercent)] : [],
    bridges: role === 'daemon' ? [fileInbox(runtime)] : [],
    routes: [transcriptRoute()],
  };
};
