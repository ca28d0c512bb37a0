/** Calls the running daemon. It uses `node:http`, as loading `fetch` would double the time that a command takes. */
import { once } from 'node:events';
import { lstatSync } from 'node:fs';
import { type IncomingMessage, request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';
import { type DaemonAddress, findHome, readAddress } from '../app/home.js';
import { Refusal } from '../policies/refusal.js';

/** A link to the running demo's home, so that commands reach it with nothing set. */
export const demoLink = (): string => join(tmpdir(), `coppice-demo-${process.getuid?.()}`);

/** The home of a running demo, unless the user has named a home. */
export function findDemo(): string | undefined {
  const isOurs = lstatSync(demoLink(), { throwIfNoEntry: false })?.uid === process.getuid?.();
  return isOurs && !process.env.COPPICE_HOME && readAddress(demoLink()) ? demoLink() : undefined;
}

export function findDaemon(): DaemonAddress & { home: string } {
  const home = readAddress(findHome()) ? findHome() : findDemo();
  const address = home && readAddress(home);
  if (home && address) return { ...address, home };
  throw new Refusal(
    'not_running',
    `No daemon is running on ${findHome()}. Start one with \`coppice start\`.`,
  );
}

/** What to do next, by the first word of the route. */
const IF_NOT_FOUND: Record<string, string> = {
  approvals: '`coppice approvals` lists those that wait.',
  feedback: '`coppice feedback list` lists them.',
  jobs: '`coppice jobs` lists them.',
  runs: '`coppice runs` lists them.',
  topics: '`coppice topics` lists them.',
  worker: "Only a worker drains: set COPPICE_HOME to a worker's home.",
};

export interface CallOptions {
  body?: unknown;
  headers?: Record<string, string>;
}

/** A POST if there is a body. The daemon's errors are thrown as refusals. */
export async function call<Answer>(path: string, options: CallOptions = {}): Promise<Answer> {
  return (await json(await open(path, options))) as Answer;
}

export interface BusEvent {
  subject: string;
  payload: unknown;
  at: string;
}

export async function* followEvents(subject: string): AsyncGenerator<BusEvent> {
  const response = await open(`/events?subject=${encodeURIComponent(subject)}`, {});
  try {
    for await (const line of createInterface({ input: response })) {
      if (line.startsWith('data: ')) yield JSON.parse(line.slice('data: '.length));
    }
  } catch {
    throw new Refusal('connection_lost', 'The daemon has stopped.');
  } finally {
    response.destroy();
  }
}

export async function open(path: string, { body, headers }: CallOptions): Promise<IncomingMessage> {
  const { url, token } = findDaemon();
  const sent = request(url, {
    path,
    agent: false,
    method: body === undefined ? 'GET' : 'POST',
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json', ...headers },
  }).end(JSON.stringify(body));
  const [response] = (await once(sent, 'response').catch((error: NodeJS.ErrnoException) => {
    throw new Refusal(
      'connection_lost',
      `The daemon at ${url} did not answer (${error.code}). Try \`coppice doctor\`.`,
    );
  })) as [IncomingMessage];
  const status = response.statusCode ?? 500;
  if (status < 400) return response;
  const { error } = (await json(response)) as { error: { code: string; message: string } };
  const hint = status === 404 ? IF_NOT_FOUND[path.split('/')[1] ?? ''] : undefined;
  throw new Refusal(error.code, hint ? `${error.message} ${hint}` : error.message, status);
}
