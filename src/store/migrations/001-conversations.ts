export default `
CREATE TABLE topics (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL UNIQUE,
  framework TEXT,
  model TEXT,
  workspace TEXT,
  permissions TEXT,
  autoRoute INTEGER NOT NULL DEFAULT 0,
  memoryAfter INTEGER NOT NULL DEFAULT 0,
  reminder TEXT,
  summary TEXT,
  summaryThrough INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE messages (
  seq INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  topicId INTEGER NOT NULL REFERENCES topics,
  kind TEXT NOT NULL,
  origin TEXT NOT NULL,
  key TEXT,
  user TEXT,
  framework TEXT,
  model TEXT,
  status TEXT NOT NULL,
  delivery TEXT,
  sends INTEGER NOT NULL DEFAULT 0,
  deaths INTEGER NOT NULL DEFAULT 0,
  stopAsked TEXT,
  followUp TEXT,
  sentBackBy TEXT NOT NULL DEFAULT '',
  turn TEXT,
  cutOff TEXT,
  endedBy TEXT,
  notice TEXT,
  errorCode TEXT,
  errorMessage TEXT,
  createdAt INTEGER NOT NULL,
  endedAt INTEGER,
  text TEXT NOT NULL,
  reply TEXT
) STRICT;
CREATE INDEX messagesOfTopic ON messages (topicId, seq);
CREATE INDEX openMessages ON messages (topicId, status, seq) WHERE endedAt IS NULL;
CREATE UNIQUE INDEX messageKeys ON messages (topicId, key) WHERE key IS NOT NULL;
CREATE INDEX messageEnds ON messages (endedBy) WHERE endedBy IS NOT NULL;

CREATE TABLE sessions (
  topicId INTEGER PRIMARY KEY REFERENCES topics,
  framework TEXT NOT NULL,
  workspace TEXT NOT NULL,
  permissions TEXT NOT NULL,
  askedModel TEXT,
  model TEXT,
  pane TEXT,
  panePid INTEGER,
  agentPid INTEGER,
  conversation TEXT,
  transcript TEXT,
  history TEXT
) STRICT;
CREATE INDEX livePanes ON sessions (pane) WHERE pane IS NOT NULL;

CREATE TABLE approvals (
  id TEXT PRIMARY KEY,
  topicId INTEGER NOT NULL REFERENCES topics,
  status TEXT NOT NULL,
  reason TEXT NOT NULL,
  call TEXT NOT NULL,
  answers TEXT,
  createdAt INTEGER NOT NULL,
  expiresAt INTEGER NOT NULL
) STRICT;
CREATE INDEX openApprovals ON approvals (topicId) WHERE status = 'open';

CREATE TABLE secrets (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
`;
