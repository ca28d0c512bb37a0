export default `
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
`;
