/** A topic's transcript as canonical events, one JSON object a line. No byte is read twice, or before it is wanted. */
import { existsSync, type FSWatcher, mkdirSync, watch } from 'node:fs';
import { basename, dirname } from 'node:path';
import { readEvents } from '../../frameworks/conversations.js';
import { frameworks } from '../../frameworks/index.js';
import type { Runtime } from '../runtime.js';

export interface Reading {
  /** A byte offset that an earlier event gave. */
  from: number;
  /** Goes on as the transcript grows, and into the topic's next conversation, until the signal aborts. */
  follow: boolean;
  /** Includes the rows that have no canonical meaning. */
  raw: boolean;
}

export async function* streamTranscript(
  { store, bus }: Runtime,
  topicId: number,
  { from, follow, raw }: Reading,
  signal: AbortSignal,
): AsyncGenerator<string> {
  let wake = (): void => {};
  let watcher: FSWatcher | undefined;
  let [path, offset] = [store.sessions.get(topicId)?.transcript, from];
  signal.addEventListener('abort', () => wake());
  const started = bus.subscribe(`turn.${topicId}.started`, () => wake(), { signal });
  try {
    while (!signal.aborted) {
      const changed = new Promise<void>((resolve) => {
        wake = resolve;
      });
      const { transcript, framework, conversation } = store.sessions.get(topicId) ?? {};
      if (transcript && framework) {
        if (transcript !== path) {
          watcher?.close();
          [path, offset, watcher] = [transcript, 0, undefined];
        }
        if (follow && !watcher) {
          // The file appears only after its first hooks.
          mkdirSync(dirname(transcript), { recursive: true });
          watcher = watch(dirname(transcript), (_, file) => file === basename(transcript) && wake());
          watcher.on('error', () => wake());
        }
        const source = { providerId: framework, session: conversation };
        const chunks = existsSync(transcript)
          ? readEvents(frameworks[framework].conversations, transcript, offset)
          : [];
        for await (const { events, end } of chunks) {
          offset = end;
          const wanted = events.filter(({ type }) => raw || type !== 'provider-raw');
          yield wanted.map((event) => `${JSON.stringify({ ...event, ...source })}\n`).join('');
        }
      }
      if (!follow) return;
      await changed;
    }
  } finally {
    started.unsubscribe();
    watcher?.close();
  }
}
