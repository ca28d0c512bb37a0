// The floor for a durable accept: Fastify, and one SQLite commit for the requests that arrive together.
import Database from 'better-sqlite3';
import Fastify from 'fastify';

const db = new Database(process.argv[2]);
db.exec(
  'PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE messages (topic TEXT, text TEXT)',
);
const insert = db.prepare('INSERT INTO messages VALUES (?, ?)');
const commit = db.transaction((batch) =>
  batch.map(({ topic, text }) => insert.run(topic, text).lastInsertRowid),
);
const waiting = [];

function flush() {
  const batch = waiting.splice(0);
  for (const [n, id] of commit(batch).entries()) batch[n].reply.code(202).send({ id });
}

const server = Fastify().post('/topics/:topic/messages', ({ params, body }, reply) => {
  if (waiting.push({ topic: params.topic, text: body.text, reply }) === 1) setImmediate(flush);
});
process.send(await server.listen({ host: '127.0.0.1', port: 0 }));
