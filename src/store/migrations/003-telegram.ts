export default `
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

-- Filled by the very commit that ends a message, so that no crash can come between the two.
CREATE TABLE telegramDue (seq INTEGER PRIMARY KEY, messageId TEXT NOT NULL) STRICT;
CREATE TRIGGER telegramMessageEnded AFTER UPDATE OF endedAt ON messages
WHEN OLD.endedAt IS NULL AND NEW.endedAt IS NOT NULL
  AND EXISTS (SELECT 1 FROM telegramLinks WHERE topicId = NEW.topicId AND gone IS NULL)
BEGIN
  INSERT INTO telegramDue (messageId) VALUES (NEW.id);
END;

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
`;
