/** Calls to the daemon. The pass is kept in localStorage, which no other port of this host can read. */

const PASS = 'coppice.pass';
const RETRY_MS = 1000;

export const isSignedIn = (): boolean => localStorage.getItem(PASS) !== null;

export function signOut(): void {
  localStorage.removeItem(PASS);
  location.reload();
}

/** Trades the link in the address, if there is one, for a pass. */
export async function signIn(): Promise<void> {
  const [, link] = /^#link=([\w-]+)/.exec(location.hash) ?? [];
  if (!link) return;
  history.replaceState(null, '', '/');
  const response = await send('/inspector/passes', link, { method: 'POST' });
  localStorage.setItem(PASS, (await response.json()).secret);
}

async function send(path: string, secret: string | null, init: RequestInit): Promise<Response> {
  const response = await fetch(path, {
    ...init,
    headers: { ...init.headers, authorization: `Bearer ${secret}` },
  });
  if (response.status === 401 && secret && secret === localStorage.getItem(PASS)) signOut();
  if (!response.ok) throw new Error((await response.json()).error.message);
  return response;
}

/** A POST if there is a body. */
export async function call<Answer>(path: string, body?: object): Promise<Answer> {
  const post = {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(body),
  };
  return (await send(path, localStorage.getItem(PASS), body ? post : {})).json();
}

export const topicPath = (topic: string): string => `/topics/${encodeURIComponent(topic)}`;

export interface Follower<Update> {
  onUpdate(update: Update): void;
  /** The stream has ended, or could not be opened. It is tried again in a moment. */
  onLost?(cause: string): void;
}

/** Follows server-sent events until the signal aborts. `EventSource` cannot send a header. */
export async function follow<Update>(
  path: string,
  follower: Follower<Update>,
  signal: AbortSignal,
): Promise<void> {
  while (!signal.aborted) {
    let cause = 'The connection ended.';
    try {
      const { body } = await send(path, localStorage.getItem(PASS), { signal });
      const reader = (body as ReadableStream).pipeThrough(new TextDecoderStream()).getReader();
      let rest = '';
      for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
        const lines = (rest + chunk.value).split('\n');
        rest = lines.pop() ?? '';
        for (const line of lines) if (line.startsWith('data: ')) follower.onUpdate(JSON.parse(line.slice(6)));
      }
    } catch (error) {
      cause = (error as Error).message;
    }
    if (!signal.aborted) follower.onLost?.(cause);
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}
