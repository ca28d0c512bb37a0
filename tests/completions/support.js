import { once } from 'node:events';
import { until } from '../support/world.js';

export const POOL = 'anthropic-interactive-pool';
export const HEADLESS = 'anthropic-headless';
export const CODEX = 'openai-codex';

/** A model that never answers. */
export const silence = ({ signal }) => once(signal, 'abort').then(() => ({ text: 'too late' }));

/** Resolves with an adapter's slots once one is ready, and none is on its way anywhere. */
export const atRest = (world, adapter) =>
  until(async () => {
    const { slots } = (await world.get('/adapters')).find(({ name }) => name === adapter);
    const states = slots.map(({ state }) => state);
    return states.includes('ready') && states.every((state) => /ready|cold/.test(state)) && slots;
  });

/** The response headers with which either vendor reports its five-hour window. */
export function windowHeaders(percent, resetsAt) {
  return {
    'anthropic-ratelimit-unified-status': 'allowed',
    'anthropic-ratelimit-unified-5h-utilization': String(percent / 100),
    'anthropic-ratelimit-unified-5h-reset': String(resetsAt / 1000),
    'x-codex-primary-used-percent': String(percent),
    'x-codex-primary-window-minutes': '300',
    'x-codex-primary-reset-at': String(resetsAt / 1000),
  };
}

export const inAnHour = () => Math.round(Date.now() / 1000 + 3600) * 1000;
