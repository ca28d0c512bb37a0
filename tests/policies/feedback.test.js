import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Clusterer } from '../../src/actors/feedback/clusterer.js';
import { computeFingerprint } from '../../src/policies/feedback/fingerprint.js';
import { checkTransition, isCycling } from '../../src/policies/feedback/lifecycle.js';
import { compareOutcomes } from '../../src/policies/feedback/parity.js';
import { SimilarityIndex } from '../../src/policies/feedback/similarity.js';
import { openDatabase } from '../../src/store/database.js';
import { FeedbackStore, shadowOf } from '../../src/store/feedback.js';

function factory() {
  const store = new FeedbackStore(openDatabase(':memory:'));
  const clusterer = new Clusterer(store);
  let count = 0;
  const report = (title, description = '') => {
    const feedbackId = String(++count);
    store.addFeedback({ feedbackId, type: 'bug', title, description, version: '1', receivedAt: count });
    clusterer.process();
    return store.getCluster(store.getReport(feedbackId).clusterId);
  };
  return { store, report };
}

test.each([
  ['bug', '[ALERT] GitSync.pull failed 3 times on v1.2.3-beta.1', 'd706f7165789913083ef9d885edcb00d'],
  ['Bug', 'CRITICAL: Crash at deadbeef01 in job7', '6b338d086422062468856e962fec20ba'],
  ['feature', '٥ retries, id 12345678', 'c1b1c61ab43672ccfd5ab6df237c6687'],
])('the fingerprint of %s, %s', (type, title, fingerprint) =>
  expect(computeFingerprint(type, title)).toBe(fingerprint),
);

test.each([
  ['OTHER: Crash  é7 ', 'other|other: crash é7'],
  ['[X_Y] BUG REPORT: Café.über 1.2', 'café|[x_y] bug report: café.über N.N'],
  ['a édeadbeef01 x12.3.4', '|a édeadbeef01 xvN'],
])('%j is hashed as %j', (title, text) => {
  expect(computeFingerprint('bug', title)).toBe(
    createHash('sha256').update(`bug|${text}`).digest('hex').slice(0, 32),
  );
});

test('the index gives the answer that comparing with every text would', () => {
  const words = fc.uniqueArray(fc.constantFrom(...'abcdefghijkl'), { maxLength: 9 });
  const property = fc.property(fc.array(words, { maxLength: 30, size: 'max' }), words, (texts, query) => {
    const index = new SimilarityIndex();
    for (const [id, text] of texts.entries()) index.add(id, text.join(' '));
    const scores = texts.map(
      (text) => text.filter((it) => query.includes(it)).length / (new Set([...text, ...query]).size || 1),
    );
    const score = Math.max(...scores);
    expect(index.best(query.join(' '))).toEqual(
      score >= 0.35 ? { id: scores.indexOf(score), score } : undefined,
    );
  });
  fc.assert(property, { seed: 9, numRuns: 1000 });
});

test('a report must be more alike to reopen a fixed cluster, and a deferred one comes back as new', () => {
  const { store, report } = factory();
  const { clusterId } = report('aa bb cc dd ee');
  store.updateCluster(clusterId, { status: 'deferred' });
  expect(report('aa bb cc xx yy')).toMatchObject({ clusterId, status: 'new', recurrenceCount: 0 });
  store.updateCluster(clusterId, { status: 'fix_applied' });
  expect(report('aa bb cc vv ww').clusterId).toBe('cluster-aa-bb-cc-vv-ww');
  expect(report('aa bb cc dd ff')).toMatchObject({ clusterId, status: 'investigating', recurrenceCount: 1 });
  expect(store.metrics()).toEqual({ captured: 4, created: 2, merged: 2, reopened: 2 });
});

test('titles with no ASCII words stay apart, and a cluster keeps its count beyond the reports that it keeps', () => {
  const { store, report } = factory();
  const { clusterId } = report('同期に失敗');
  expect(report('起動しない').clusterId).not.toBe(clusterId);
  for (let again = 0; again < 120; again++) report('同期に失敗');
  expect([store.getCluster(clusterId).reportCount, store.listReports(clusterId).length]).toEqual([121, 100]);
});

test('statuses have guards', () => {
  const move =
    (status, to, grounds = {}, recurrenceCount = 0) =>
    () =>
      checkTransition({ status, recurrenceCount }, to, grounds);
  expect(move('closed', 'new')).toThrow('final');
  expect(move('new', 'wontfix', { reason: 'x'.repeat(19) })).toThrow('20 characters');
  expect(move('new', 'wontfix', { reason: 'x'.repeat(20) })).not.toThrow();
  expect(move('fix_applied', 'dispatched')).toThrow('needs a dispatch');
  expect(move('fix_applied', 'chronic', {}, 2)).not.toThrow();
  expect(move('fix_applied', 'chronic', {}, 3)).toThrow('3 times');
  expect([1, 2].map((recurrenceCount) => isCycling({ status: 'new', recurrenceCount }))).toEqual([
    false,
    true,
  ]);
});

test('the shadow store reads copies, and each write throws by name', () => {
  const { store, report } = factory();
  const { clusterId } = report('it broke');
  const shadow = shadowOf(store);
  shadow.getCluster(clusterId).title = 'changed';
  expect(shadow.getActiveClusters()).toMatchObject([{ title: 'it broke' }]);
  const writes = [
    'upsertClusterFromItem',
    'mergeIntoCluster',
    'applyReopen',
    'markProcessed',
    'addFeedback',
    'createDispatch',
    'updateCluster',
  ];
  for (const method of writes)
    expect(() => shadow[method](clusterId, {})).toThrow(`read-only, and ${method}`);
});

test('parity ignores order, and finds what is on one side only or said twice', () => {
  const [a, b, c] = [...'abc'].map((fingerprint) => ({ fingerprint, status: 'new', recurrenceCount: 0 }));
  const kinds = (ours, theirs) => compareOutcomes(ours, theirs).map(({ kind, key }) => `${kind} ${key}`);
  expect(kinds([a, b], [b, a])).toEqual([]);
  expect(kinds([a, b], [{ ...a, recurrenceCount: 1 }, c])).toEqual([
    'recurrence a',
    'missing b',
    'missing c',
  ]);
  expect(kinds([{ ...a, status: 'closed' }, a], [a])).toContain('status a');
});
