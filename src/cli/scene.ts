/** How the demo opens: one exchange, whose agent is killed mid-turn, with the transitions that bring it back. */
import { type EventEmitter, on } from 'node:events';
import { setTimeout as pause } from 'node:timers/promises';
import type { SessionView } from '../actors/session/session-list.js';
import type { Turn } from '../actors/turns.js';
import { call, followEvents } from './client.js';
import { print } from './output.js';

const TOPIC = 'demo';
const TEXT = 'think 20 seconds about what becomes of you if you are killed';
const THINK_MS = 1000;
const LIMIT_MS = 30_000;

export async function playScene(prompts: EventEmitter): Promise<void> {
  const signal = AbortSignal.timeout(LIMIT_MS);
  const timeUp = pause(LIMIT_MS, undefined, { ref: false }).then(() => {
    throw new Error('the agent did not answer. `coppice status` says why.');
  });
  await Promise.race([timeUp, play(on(prompts, 'request', { signal }))]);
}

async function play(requests: AsyncIterable<string[]>): Promise<void> {
  print(`> ${TEXT}`);
  const startedAt = Date.now();
  const note = (text: string): void => print(`${String(Date.now() - startedAt).padStart(7)} ms  ${text}`);

  const killMidTurn = async (): Promise<void> => {
    for await (const [prompt] of requests) if (prompt?.includes(TEXT)) break;
    // The CLI writes its conversation down a moment later. Before that, there is none to resume.
    await pause(THINK_MS);
    const pid = (await call<SessionView[]>('/sessions')).find(({ topic }) => topic === TOPIC)?.pid;
    if (!pid) throw new Error('its agent had already gone.');
    note(`The agent is mid-turn. We send it SIGKILL (pid ${pid}).`);
    process.kill(pid, 'SIGKILL');
  };
  // It reads on after the scene, since a stream left unread would fail unheard when the daemon stops.
  const narrate = async (onIdle: () => void): Promise<void> => {
    let isOver = false;
    for await (const { subject, payload } of followEvents('session.>')) {
      const { topic, pid } = payload as SessionView;
      if (isOver || topic !== TOPIC || subject.endsWith('.updated')) continue;
      note(`${subject}${pid ? ` (pid ${pid})` : ''}`);
      isOver = subject.endsWith('.idle');
      if (isOver) onIdle();
    }
  };
  const [, , { reply, error }] = await Promise.all([
    new Promise<void>((resolve, reject) => narrate(resolve).catch(reject)),
    killMidTurn(),
    call<Turn>(`/topics/${TOPIC}/messages?wait=true`, { body: { text: TEXT } }),
  ]);
  print(`< ${reply ?? error?.message}`);
}
