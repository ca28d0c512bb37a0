import { useEffect, useRef, useState } from 'preact/hooks';
import type { Overview, Update } from '../src/actors/inspector/feeds.js';
import type { BusRecord } from '../src/actors/inspector/recorder.js';
import { call, type Follower, follow } from './api.js';

const EVENTS_KEPT = 3000;

/** The value of `read`, again after each such event on the window. */
export function useWindow<Value>(event: string, read: () => Value): Value {
  const [value, setValue] = useState(read);
  useEffect(() => {
    const update = (): void => setValue(read());
    addEventListener(event, update);
    update();
    return () => removeEventListener(event, update);
  }, [event]);
  return value;
}

/** A hidden tab is no viewer: it lets go of its streams, of which a browser allows a host only six. */
export function useStream<Sent>(path: string, follower: Follower<Sent>): void {
  const isHidden = useWindow('visibilitychange', () => document.hidden);
  useEffect(() => {
    const viewing = new AbortController();
    if (isHidden) follower.onLost?.('The tab is hidden.');
    else void follow(path, follower, viewing.signal);
    return () => viewing.abort();
  }, [path, isHidden]);
}

export interface System extends Overview {
  /** Oldest first. */
  events: BusRecord[];
  isLive: boolean;
}

export function useSystem(): System | undefined {
  const [system, setSystem] = useState<System>();
  useStream<Update>('/inspector/system', {
    onUpdate: ({ overview, events }) =>
      setSystem((before) => ({
        ...(before as System),
        ...overview,
        // A new connection starts with the daemon's own history.
        events: [...(before?.isLive ? before.events : []), ...events].slice(-EVENTS_KEPT),
        isLive: true,
      })),
    onLost: () => setSystem((before) => before && { ...before, isLive: false }),
  });
  return system;
}

/** Reads a route, and again after each event whose subject matches, or each change of the tree. One read runs at a time. */
export function useRoute<Data>(
  path: string,
  system: System,
  after: RegExp | 'tree',
): { data?: Data; error?: string } {
  const [result, setResult] = useState<{ data?: Data; error?: string }>({});
  const reading = useRef(Promise.resolve());
  const newest =
    after === 'tree' ? system.tree : system.events.findLast(({ subject }) => after.test(subject));
  useEffect(() => {
    let isWanted = true;
    reading.current = reading.current.then(async () => {
      if (!isWanted) return;
      await call<Data>(path).then(
        (data) => setResult({ data }),
        ({ message }: Error) => setResult(({ data }) => ({ data, error: message })),
      );
    });
    return () => {
      isWanted = false;
    };
  }, [path, newest, system.isLive]);
  return result;
}

/** Posts, and keeps the refusal, if any, to be shown beside the control. Resolves with whether it worked. */
export function usePost(): [post: (path: string, body: object) => Promise<boolean>, refusal: string] {
  const [refusal, setRefusal] = useState('');
  const post = async (path: string, body: object): Promise<boolean> => {
    const fault = await call(path, body).then(
      () => '',
      (error: Error) => error.message,
    );
    setRefusal(fault);
    return fault === '';
  };
  return [post, refusal];
}

/** Where the person is, as the words of the address's fragment. */
export function usePlace(): string[] {
  return [...new URLSearchParams(useWindow('hashchange', () => location.hash).slice(1))].flat();
}

export const linkTo = (view: string, item = '', tab = ''): string =>
  `#${view}${item && `=${encodeURIComponent(item)}`}${tab && `&${tab}`}`;
