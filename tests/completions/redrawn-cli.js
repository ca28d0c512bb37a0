// Runs a real CLI with some of the characters that it draws swapped, as a new version of it might.
// Usage: redrawn-cli.js <from> <to> <program> [arguments]
import { spawn } from 'node-pty';

const [from, to, program, ...args] = process.argv.slice(2);
const cli = spawn(program, args, { cols: process.stdout.columns, rows: process.stdout.rows });
cli.onData((data) => process.stdout.write([...data].map((char) => to[from.indexOf(char)] ?? char).join('')));
cli.onExit(({ exitCode }) => process.exit(exitCode));
process.stdin.setRawMode(true).on('data', (data) => cli.write(data));
