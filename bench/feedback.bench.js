// How clustering grows. Every report shares a template's words and has some of its own, drawn by Zipf's law.
import { Clusterer } from '../dist/actors/feedback/clusterer.js';
import { openDatabase } from '../dist/store/database.js';
import { FeedbackStore } from '../dist/store/feedback.js';
import { sideBySide, timed } from './measure.js';

async function cluster(count) {
  let seed = 1;
  const word = () => {
    seed = (seed * 48_271) % 2_147_483_647;
    return `w${Math.floor(50_000 ** (seed / 2_147_483_647))}`;
  };
  const words = (length) => Array.from({ length }, word).join(' ');
  const db = openDatabase(':memory:');
  const store = new FeedbackStore(db);
  for (let id = 0; id < count; id++) {
    const text = { title: `${words(3)} failed`, description: `with an error in ${words(8 + (id % 8))}` };
    store.addFeedback({ feedbackId: String(id), type: 'bug', version: '1', receivedAt: id, ...text });
  }
  const time = await timed(db.transaction(() => new Clusterer(store).process()));
  db.close();
  return time;
}

export default async function* () {
  const [theirs, ours] = await sideBySide([() => cluster(1000), () => cluster(10_000)], {
    rounds: 3,
    warmUp: 1,
  });
  yield { work: 'Cluster 10,000 reports', ours, yardstick: '1,000 reports', theirs, goal: 'well under 100×' };
}
