import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname } from 'node:path';
import { text } from 'node:stream/consumers';

export function write(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content));
}

/** Says something new, and resolves with what the model was sent for it. */
export async function requestFor(world, topic, options) {
  const words = `words ${crypto.randomUUID()}`;
  const turn = await world.say(topic, words, options);
  if (turn.status !== 'answered') throw new Error(`The turn was not answered: ${JSON.stringify(turn)}`);
  return world.asked(words);
}

/** Has the model make one call, and resolves with the reply that quotes its result. */
export async function resultOf(world, topic, call) {
  const words = `call ${crypto.randomUUID()}`;
  world.when(words, call);
  return (await world.say(topic, words)).reply;
}

/** A server on loopback. `handle` gets each request with its body, and returns JSON or a fetch `Response`. */
export async function serve(handle) {
  const server = createServer(async (request, response) => {
    const answer = await handle(request, await text(request));
    const whole = answer instanceof Response ? answer : Response.json(answer);
    response.writeHead(whole.status, { 'content-type': whole.headers.get('content-type') ?? 'text/plain' });
    response.end(await whole.text());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close: () => server.close().closeAllConnections(),
  };
}
