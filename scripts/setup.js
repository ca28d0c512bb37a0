// Installs and builds what a fresh clone lacks. With --tests, that includes the system programs that they need.
import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';

// Each Debian package by a program that it brings. The compiler is for the native modules.
const FOR_BUILD = { 'g++': 'g++', make: 'make', python3: 'python3' };
const FOR_TESTS = {
  tmux: 'tmux',
  ps: 'procps',
  git: 'git',
  curl: 'curl',
  jq: 'jq',
  openssl: 'openssl',
  chromium: 'chromium',
  'nats-server': 'nats-server',
};

function run(command, ...args) {
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  const { status } = spawnSync(command, args, { stdio: 'inherit', env });
  if (status !== 0) process.exit(status ?? 1);
}

const isInstalled = (program) =>
  spawnSync('sh', ['-c', 'PATH=$PATH:/usr/sbin command -v "$0"', program]).status === 0;
const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

const needsInstall = changedAt('node_modules/.package-lock.json') === 0 || !isCurrent();
function isCurrent() {
  if (changedAt('node_modules/.package-lock.json') >= changedAt('package-lock.json')) return true;
  return spawnSync('npm', ['ls', '--depth=0'], { stdio: 'ignore' }).status === 0;
}

const needed = { ...(needsInstall && FOR_BUILD), ...(process.argv.includes('--tests') && FOR_TESTS) };
const missing = Object.keys(needed)
  .filter((program) => !isInstalled(program))
  .map((program) => needed[program]);
if (missing.length > 0) {
  if (process.getuid() !== 0 || !isInstalled('apt-get')) {
    console.error(`Some programs are missing. On Debian: sudo apt-get install ${missing.join(' ')}`);
    process.exit(1);
  }
  run('apt-get', 'update');
  run('apt-get', 'install', '--yes', '--no-install-recommends', ...missing);
}

// Installing builds too, through the `prepare` script.
if (needsInstall) {
  console.error('Installing. Two native modules may have to be compiled, which takes a few minutes, once.');
  run('npm', 'ci', '--include=dev');
} else run('npm', 'run', '--silent', 'build');
