BEGIN;
PRAGMA defer_foreign_keys = ON;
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
, profile TEXT) STRICT;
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
, stamp TEXT NOT NULL DEFAULT '', localProvider TEXT, knownThrough INTEGER NOT NULL DEFAULT 0) STRICT;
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
, likeness TEXT, scope TEXT NOT NULL DEFAULT 'once') STRICT;
CREATE INDEX openApprovals ON approvals (topicId) WHERE status = 'open';
CREATE TABLE secrets (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
CREATE TABLE ledger (
  id TEXT PRIMARY KEY,
  at INTEGER NOT NULL,
  key TEXT NOT NULL,
  source TEXT NOT NULL,
  model TEXT,
  inputTokens INTEGER NOT NULL,
  outputTokens INTEGER NOT NULL,
  cachedTokens INTEGER NOT NULL,
  durationMs REAL
) STRICT;
CREATE INDEX ledgerByTime ON ledger (at);
CREATE INDEX ledgerByKey ON ledger (key, at);
CREATE TABLE creditSpent (month TEXT PRIMARY KEY, usd REAL NOT NULL) STRICT;
CREATE TABLE usageWindows (
  framework TEXT NOT NULL,
  name TEXT NOT NULL,
  usedPercent REAL NOT NULL,
  resetsAt INTEGER NOT NULL,
  readAt INTEGER NOT NULL,
  PRIMARY KEY (framework, name)
) STRICT;
CREATE TABLE transcriptOffsets (path TEXT PRIMARY KEY, bytes INTEGER NOT NULL, at INTEGER NOT NULL) STRICT;
CREATE TABLE telegramUpdates (
  seq INTEGER PRIMARY KEY,
  botId INTEGER NOT NULL,
  updateId INTEGER NOT NULL,
  receivedAt INTEGER NOT NULL,
  body TEXT,
  UNIQUE (botId, updateId)
) STRICT;
CREATE INDEX unhandledUpdates ON telegramUpdates (seq) WHERE body IS NOT NULL;
CREATE INDEX updatesByAge ON telegramUpdates (receivedAt);
CREATE TABLE telegramLinks (
  topicId INTEGER PRIMARY KEY,
  chatId INTEGER NOT NULL,
  threadId INTEGER NOT NULL,
  role TEXT NOT NULL,
  gone TEXT,
  outage TEXT
) STRICT;
CREATE INDEX linksOfPlace ON telegramLinks (chatId, threadId);
CREATE TABLE telegramDue (seq INTEGER PRIMARY KEY, messageId TEXT NOT NULL) STRICT;
CREATE TABLE telegramOutbox (
  seq INTEGER PRIMARY KEY AUTOINCREMENT,
  chatId INTEGER NOT NULL,
  threadId INTEGER NOT NULL,
  rank INTEGER NOT NULL,
  ref TEXT,
  sends INTEGER NOT NULL DEFAULT 0,
  content TEXT NOT NULL
) STRICT;
CREATE INDEX outboxOfChat ON telegramOutbox (chatId, rank, seq);
CREATE INDEX outboxRefs ON telegramOutbox (ref) WHERE ref IS NOT NULL;
CREATE TABLE telegramCards (
  ref TEXT PRIMARY KEY,
  kind TEXT NOT NULL,
  about TEXT NOT NULL,
  chatId INTEGER NOT NULL,
  messageId INTEGER,
  shown TEXT,
  answer TEXT
) STRICT;
CREATE TABLE telegramBudgets (chatId INTEGER PRIMARY KEY, pausedUntil INTEGER NOT NULL, sentAt TEXT NOT NULL) STRICT;
CREATE TABLE routePreferences (
  user TEXT NOT NULL,
  pattern TEXT NOT NULL,
  framework TEXT NOT NULL,
  model TEXT NOT NULL,
  confidence TEXT NOT NULL,
  catalogVersion TEXT NOT NULL,
  cost TEXT NOT NULL,
  chosenAt INTEGER NOT NULL,
  PRIMARY KEY (user, pattern)
) STRICT;
CREATE TABLE routeQuestions (
  topicId INTEGER PRIMARY KEY REFERENCES topics,
  messageId TEXT NOT NULL,
  user TEXT NOT NULL,
  pattern TEXT NOT NULL,
  framework TEXT NOT NULL,
  model TEXT NOT NULL,
  confidence TEXT NOT NULL,
  afterSeq INTEGER NOT NULL,
  expiresAt INTEGER NOT NULL
) STRICT;
CREATE INDEX sessionGrants ON approvals (likeness) WHERE scope = 'session';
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
CREATE TABLE leases (
  topicId INTEGER PRIMARY KEY REFERENCES topics,
  node TEXT NOT NULL,
  epoch TEXT NOT NULL,
  token INTEGER NOT NULL,
  tenure TEXT NOT NULL,
  handed TEXT
) STRICT;
CREATE INDEX leasesOfNode ON leases (node);
CREATE TABLE unreported (messageId TEXT PRIMARY KEY) STRICT;
INSERT INTO "topics" VALUES (1, 'name', 'framework', 'model', 'workspace', 'permissions', 1, 1, 'reminder', 'summary', 1, 'profile');
INSERT INTO "messages" VALUES (1, 'id', 1, 'kind', 'origin', 'key', 'user', 'framework', 'model', 'status', 'delivery', 1, 1, 'stopAsked', 'followUp', 'sentBackBy', 'turn', 'cutOff', 'endedBy', 'notice', 'errorCode', 'errorMessage', 1, 1, 'text', 'reply');
INSERT INTO "sessions" VALUES (1, 'framework', 'workspace', 'permissions', 'askedModel', 'model', 'pane', 1, 1, 'conversation', 'transcript', 'history', 'stamp', 'localProvider', 1);
INSERT INTO "approvals" VALUES ('id', 1, 'status', 'reason', 'call', 'answers', 1, 1, 'likeness', 'scope');
INSERT INTO "secrets" VALUES ('name', 'value');
INSERT INTO "ledger" VALUES ('id', 1, 'key', 'source', 'model', 1, 1, 1, 1.5);
INSERT INTO "creditSpent" VALUES ('month', 1.5);
INSERT INTO "usageWindows" VALUES ('framework', 'name', 1.5, 1, 1);
INSERT INTO "transcriptOffsets" VALUES ('path', 1, 1);
INSERT INTO "telegramUpdates" VALUES (1, 1, 1, 1, 'body');
INSERT INTO "telegramLinks" VALUES (1, 1, 1, 'role', 'gone', 'outage');
INSERT INTO "telegramDue" VALUES (1, 'messageId');
INSERT INTO "telegramOutbox" VALUES (1, 1, 1, 1, 'ref', 1, 'content');
INSERT INTO "telegramCards" VALUES ('ref', 'kind', 'about', 1, 1, 'shown', 'answer');
INSERT INTO "telegramBudgets" VALUES (1, 1, 'sentAt');
INSERT INTO "routePreferences" VALUES ('user', 'pattern', 'framework', 'model', 'confidence', 'catalogVersion', 'cost', 1);
INSERT INTO "routeQuestions" VALUES (1, 'messageId', 'user', 'pattern', 'framework', 'model', 'confidence', 1, 1);
INSERT INTO "notices" VALUES ('text', 1);
INSERT INTO "runs" VALUES (1, 'id', 'goal', 'job', 'reportTo', 1, 1, 1, 'progress', 1, 'outcome', 1);
INSERT INTO "findings" VALUES (1, 'sentinel', 'action', 'reason', 1);
INSERT INTO "openCalls" VALUES (1, 'callId', 'kind', 'summary', 1);
INSERT INTO "jobs" VALUES ('slug', 1, 1, 1, 1, 1, 'run', 1, 1, 1, 'lastOutcome', 'lastDetail');
INSERT INTO "feedbackClusters" VALUES ('clusterId', 'type', 'title', 'description', 'status', 'reason', 'fingerprint', 1, 1, 1, 1, 1, 'fixedInVersion', 1, 1);
INSERT INTO "feedbackReports" VALUES ('feedbackId', 'clusterId', 'type', 'title', 'description', 'status', 1, 'version');
INSERT INTO "feedbackDispatches" VALUES ('dispatchId', 'clusterId', 'title', 'topic', 1);
INSERT INTO "peerMessages" VALUES ('id', 'peer', 'thread', 'key', 'mode', 'text');
INSERT INTO "versions" VALUES ('version');
INSERT INTO "leases" VALUES (1, 'node', 'epoch', 1, 'tenure', 'handed');
INSERT INTO "unreported" VALUES ('messageId');
CREATE TRIGGER telegramMessageEnded AFTER UPDATE OF endedAt ON messages
WHEN OLD.endedAt IS NULL AND NEW.endedAt IS NOT NULL
  AND EXISTS (SELECT 1 FROM telegramLinks WHERE topicId = NEW.topicId AND gone IS NULL)
BEGIN
  INSERT INTO telegramDue (messageId) VALUES (NEW.id);
END;
PRAGMA user_version = 9;
COMMIT;
