// Stands in for a full-screen program: raw input and bracketed paste. Appends all its input to the given file.
import { appendFileSync } from 'node:fs';

const [file, greeting = ''] = process.argv.slice(2);
appendFileSync(file, '');
process.stdin.setRawMode(true);
process.stdin.on('data', (bytes) => appendFileSync(file, bytes));
process.stdout.write(`\x1b[?2004h${greeting}ready`);
