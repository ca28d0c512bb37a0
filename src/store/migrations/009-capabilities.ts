export default `
ALTER TABLE topics ADD COLUMN profile TEXT;
ALTER TABLE sessions ADD COLUMN stamp TEXT NOT NULL DEFAULT '';
ALTER TABLE sessions ADD COLUMN localProvider TEXT;
ALTER TABLE sessions ADD COLUMN knownThrough INTEGER NOT NULL DEFAULT 0;
`;
