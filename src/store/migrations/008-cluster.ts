export default `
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
`;
