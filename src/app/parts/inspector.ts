import { z } from 'zod';
import { Recorder } from '../../actors/inspector/recorder.js';
import { inspectorRoutes } from '../../bridges/http/routes/inspector.js';
import { pageRoutes } from '../../bridges/http/routes/page.js';
import type { Part } from './part.js';

export const inspectorSettings = z.object({});

export const inspectorPart: Part = (runtime) => {
  const recorder = new Recorder();
  return {
    core: [recorder.worker(runtime.bus)],
    routes: [...pageRoutes, ...inspectorRoutes(runtime, recorder)],
  };
};
