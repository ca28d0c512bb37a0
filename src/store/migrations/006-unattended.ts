export default `
CREATE TABLE notices (text TEXT PRIMARY KEY, times INTEGER NOT NULL) STRICT;

CREATE TABLE runs (
  topicId INTEGER PRIMARY KEY REFERENCES topics,
  id TEXT NOT NULL UNIQUE,
  goal TEXT NOT NULL,
  job TEXT,
  reportTo TEXT,
  startedAt INTEGER NOT NULL,
  deadline INTEGER NOT NULL,
  idleLimitMs INTEGER NOT NULL,
  progress TEXT NOT NULL DEFAULT '',
  progressAt INTEGER NOT NULL DEFAULT 0,
  outcome TEXT,
  endedAt INTEGER
) STRICT;
CREATE INDEX openRuns ON runs (deadline) WHERE endedAt IS NULL;

CREATE TABLE findings (
  topicId INTEGER NOT NULL REFERENCES topics,
  sentinel TEXT NOT NULL,
  action TEXT NOT NULL,
  reason TEXT NOT NULL,
  at INTEGER NOT NULL
) STRICT;
CREATE INDEX findingsOfTopic ON findings (topicId, sentinel, at);

CREATE TABLE openCalls (
  topicId INTEGER NOT NULL REFERENCES topics,
  callId TEXT NOT NULL,
  kind TEXT,
  summary TEXT,
  at INTEGER NOT NULL,
  PRIMARY KEY (topicId, callId)
) STRICT, WITHOUT ROWID;

CREATE TABLE jobs (
  slug TEXT PRIMARY KEY,
  seenAt INTEGER NOT NULL,
  dueAt INTEGER,
  byHand INTEGER NOT NULL DEFAULT 0,
  skips INTEGER NOT NULL DEFAULT 0,
  startedAt INTEGER,
  run TEXT,
  overdue INTEGER NOT NULL DEFAULT 0,
  failures INTEGER NOT NULL DEFAULT 0,
  lastAt INTEGER,
  lastOutcome TEXT,
  lastDetail TEXT
) STRICT;
`;
