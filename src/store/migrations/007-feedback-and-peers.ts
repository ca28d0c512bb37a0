export default `
CREATE TABLE feedbackClusters (
  clusterId TEXT PRIMARY KEY,
  type TEXT NOT NULL,
  title TEXT NOT NULL,
  description TEXT NOT NULL,
  status TEXT NOT NULL,
  reason TEXT,
  fingerprint TEXT,
  reportCount INTEGER NOT NULL DEFAULT 1,
  recurrenceCount INTEGER NOT NULL DEFAULT 0,
  reopenCount INTEGER NOT NULL DEFAULT 0,
  createdAt INTEGER NOT NULL,
  updatedAt INTEGER NOT NULL,
  fixedInVersion TEXT,
  fixAppliedAt INTEGER,
  dispatchedAt INTEGER
) STRICT;

CREATE TABLE feedbackReports (
  feedbackId TEXT PRIMARY KEY,
  clusterId TEXT REFERENCES feedbackClusters,
  type TEXT NOT NULL,
  title TEXT NOT NULL,
  description TEXT NOT NULL,
  status TEXT NOT NULL,
  receivedAt INTEGER NOT NULL,
  version TEXT NOT NULL
) STRICT;
CREATE INDEX reportsOfCluster ON feedbackReports (clusterId);

CREATE TABLE feedbackDispatches (
  dispatchId TEXT PRIMARY KEY,
  clusterId TEXT NOT NULL REFERENCES feedbackClusters,
  title TEXT NOT NULL,
  topic TEXT NOT NULL,
  createdAt INTEGER NOT NULL
) STRICT;

CREATE TABLE peerMessages (
  id TEXT PRIMARY KEY,
  peer TEXT NOT NULL,
  thread TEXT NOT NULL,
  key TEXT,
  mode TEXT NOT NULL,
  text TEXT NOT NULL
) STRICT;
CREATE INDEX peerThreads ON peerMessages (peer, thread);
CREATE UNIQUE INDEX peerKeys ON peerMessages (peer, key) WHERE key IS NOT NULL;

CREATE TABLE versions (version TEXT NOT NULL) STRICT;
`;
