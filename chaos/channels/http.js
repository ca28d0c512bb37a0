// A channel is the way that messages go in and replies come out. It is made before the world starts.
import { until } from '../../tests/support/world.js';

/** As any client must, it tries again while the daemon is down. */
const persistently = (attempt) => until(() => attempt().catch(() => undefined), 60_000);

export default async function httpChannel(world) {
  return {
    /** Resolves once the message is accepted. */
    send: (topic, text) =>
      persistently(async () => {
        const { status } = await world.http(
          `/topics/${topic}/messages`,
          { text },
          { 'idempotency-key': text },
        );
        return status === 202;
      }),

    /** All that have been delivered, in order. */
    replies: (topic) =>
      persistently(async () => (await world.messages(topic)).flatMap(({ reply }) => reply ?? [])),
  };
}
