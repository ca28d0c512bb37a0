export default `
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
`;
