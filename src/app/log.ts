/** The daemon's log, on stderr: readable on a terminal and JSON otherwise. It holds no message text or secret. */

import { type Logger, pino } from 'pino';
import type { Bus } from '../bus/index.js';
import { headlineOf } from '../policies/outage.js';
import { Refusal } from '../policies/refusal.js';

const LEVELS = [...Object.keys(pino.levels.values), 'silent'];

export async function createLog(): Promise<Logger> {
  const options = { base: undefined, level: process.env.COPPICE_LOG_LEVEL || 'info' };
  if (!LEVELS.includes(options.level.toLowerCase()))
    throw new Refusal('bad_config', `COPPICE_LOG_LEVEL: use one of ${LEVELS.join(', ')}.`);
  if (!process.env.COPPICE_LOG_PRETTY) return pino(options, pino.destination(2));
  const { build } = await import('pino-pretty');
  return pino(
    options,
    build({
      destination: 2,
      sync: true,
      colorize: !process.env.NO_COLOR,
      singleLine: true,
      translateTime: 'SYS:HH:MM:ss',
    }),
  );
}

const LOGGED = [
  'session.>',
  'turn.*.ended',
  'approval.*.*',
  'hooks.>',
  '*.degraded',
  '*.healed',
  'reaper.reaped',
];
const FIELDS = ['topic', 'id', 'framework', 'model', 'pid', 'status', 'tool', 'cause'];

export function logEvents(bus: Bus, log: Logger): void {
  for (const pattern of LOGGED) {
    bus.tap(pattern, (payload, { subject }) => {
      const facts = Object.entries(payload as object).filter(
        ([key, value]) => FIELDS.includes(key) && value !== null,
      );
      const shown = facts.map(([key, value]) => [key, key === 'cause' && value ? headlineOf(value) : value]);
      log[subject.endsWith('.degraded') ? 'warn' : 'info'](Object.fromEntries(shown), subject);
    });
  }
}
