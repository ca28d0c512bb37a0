export default `
ALTER TABLE approvals ADD COLUMN likeness TEXT;
ALTER TABLE approvals ADD COLUMN scope TEXT NOT NULL DEFAULT 'once';
CREATE INDEX sessionGrants ON approvals (likeness) WHERE scope = 'session';
`;
