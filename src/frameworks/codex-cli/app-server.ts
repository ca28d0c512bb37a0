/** Asks `codex app-server` one question, which is how Codex tells of its own configuration. */
import { execa } from 'execa';
import { z } from 'zod';
import type { Installation } from '../framework.js';
import { parseRow } from '../jsonl.js';

const response = z.object({
  id: z.literal('question'),
  result: z.unknown().optional(),
  error: z.object({ message: z.string() }).optional(),
});

export async function askAppServer<Result>(
  { binary, env }: Installation,
  flags: string[],
  method: string,
  params: object,
): Promise<Result> {
  const server = execa(binary, ['app-server', ...flags], {
    env,
    extendEnv: false,
    cwd: '/',
    timeout: 20_000,
    reject: false,
  });
  const messages = [
    { id: 'hello', method: 'initialize', params: { clientInfo: { name: 'coppice', version: '1' } } },
    { method: 'initialized' },
    { id: 'question', method, params },
  ];
  server.stdin.write(messages.map((message) => `${JSON.stringify(message)}\n`).join(''));

  let answer: z.infer<typeof response> | undefined;
  // The server exits when its input ends, which also ends this loop.
  for await (const line of server) {
    answer ??= parseRow(line, response);
    if (answer) server.stdin.end();
  }
  if (answer && !answer.error) return answer.result as Result;
  const { stderr, shortMessage } = await server;
  throw new Error(
    `Codex could not answer ${method}: ${answer?.error?.message ?? (stderr.slice(-500) || shortMessage)}`,
  );
}
