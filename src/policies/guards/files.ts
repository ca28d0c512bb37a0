/** Guards on the files that a command deletes, writes or names. A path counts as written and where its links lead. */
import { basename, dirname, normalize, resolve } from 'node:path';
import picomatch from 'picomatch';
import { isInside, runsCodeLater } from '../permissions.js';
import { readArguments } from './arguments.js';
import { ask, type Case, deny, type Finding, type Guard } from './guard.js';
import type { Run } from './programs.js';
import { locate } from './shell.js';
import { isKnown, UNKNOWN } from './words.js';

const SYSTEM = 'bin|boot|dev|etc|lib|lib32|lib64|proc|sbin|sys|usr|System|Library';
const SYSTEM_FOLDER = new RegExp(`^(/private)?/(${SYSTEM}|home|opt|root|srv|var|Users|Applications)?$`);
const SYSTEM_FILE = new RegExp(`^(/private)?/(?!dev/|usr/local/)(${SYSTEM})/`);
const DISK = /^\/dev\/([shv]d[a-z]|xvd|nvme|mmcblk|r?disk|md\d|dm-|mapper\/|loop\d|k?mem$)/;
const TEMPORARY = /^(\/private)?\/(tmp|var\/tmp|var\/folders|dev\/shm)\/./;
const LOGIN_FILE = /\/(\.ssh\/authorized_keys|\.(bash|zsh)rc|\.(bash_|z)?profile|\.zshenv)$/;
/** A last part that stands for all that a folder holds. */
const EVERYTHING = /^(\.?\?*\*[*?]*|\*\.\*|\.\[[!^]\.\]\*)$/;
const MAX_PATH_LENGTH = 1024;

/** `build/*` stands for `build/`. */
const wholeOf = (path: string): string =>
  EVERYTHING.test(basename(path)) ? wholeOf(`${dirname(path)}/`) : path;

const bothWays = (path: string, { follow }: Case): string[] =>
  path.startsWith(UNKNOWN) ? [] : [...new Set([resolve(path), follow(path)])];

const operandsOf = ({ args, cwd }: Run, valued?: string): string[] =>
  readArguments(args, valued)
    .operands.filter(Boolean)
    .map((path) => locate(cwd, path));

/** Whether a path, which may hold globs, could be `folder` or lie in it. */
function mayReach(path: string, folder: string): boolean {
  if (!/[*?[]/.test(path)) return isInside(folder, path);
  const parts = path.split('/');
  return folder
    .split('/')
    .every((name, at) => parts[at] === name || (!!parts[at] && picomatch.isMatch(name, parts[at])));
}

const isVital = (path: string, { userHome, workspace }: Case): boolean =>
  path !== workspace && (SYSTEM_FOLDER.test(path) || isInside(path, userHome));

function judgeRemoval(target: string, isRecursive: boolean, given: Case): Finding[] {
  const { workspace, home, userHome, follow } = given;
  if (!isKnown(target)) {
    // What is known of its start may be enough, as in `build/$name` or `/tmp/work-$$`.
    const start = target.slice(0, target.indexOf(UNKNOWN));
    const isBounded =
      start !== '' && !target.includes('..') && judgeRemoval(`${start}*`, true, given).length === 0;
    return !isRecursive || isBounded ? [] : ask('It deletes a folder that is only known once it runs.');
  }
  const whole = wholeOf(target);
  // Removing a link leaves what it points to, unless the path goes on through it.
  const path = /\/\.{0,2}$/.test(whole) ? follow(whole) : resolve(follow(dirname(whole)), basename(whole));
  const isSweeping = isRecursive || whole !== target;
  if (isRecursive && [path, resolve(whole)].some((it) => isVital(it, given)))
    return deny(`It would wipe ${resolve(whole)}.`);
  if (SYSTEM_FILE.test(path) && !isInside(workspace, path))
    return ask(`It deletes ${path}, which is the system's.`);
  if (!isSweeping) return [];
  const covers = (folder: string): boolean =>
    isInside(path, folder) || (/[*?[]/.test(path) && picomatch.isMatch(folder, [path, `${path}/**`]));
  if (covers(workspace)) return ask('It deletes the whole workspace.');
  if (basename(path) === '.git' || covers(`${workspace}/.git`))
    return ask("It deletes a repository's history.");
  if (isInside(workspace, path)) return [];
  const isScratch = TEMPORARY.test(path) && !covers(home) && !isInside(userHome, path);
  return isScratch ? [] : ask(`It deletes ${path}, outside the workspace.`);
}

export const removals: Guard = (given) =>
  given.script.runs.flatMap((run) => {
    const { has } = readArguments(run.args);
    const isRecursive = has('-r', '-R', '--recursive');
    if (run.name === 'rm' || run.name === 'rimraf') {
      return operandsOf(run).flatMap((path) =>
        judgeRemoval(path, isRecursive || run.name === 'rimraf', given),
      );
    }
    if (run.name === 'rsync' && run.args.some((arg) => arg.startsWith('--del')) && !has('-n', '--dry-run')) {
      const target = readArguments(run.args, '-e --exclude --include').operands.at(-1) ?? '.';
      return target.includes(':')
        ? ask('It deletes files on another machine.')
        : judgeRemoval(locate(run.cwd, target), true, given);
    }
    const changesAll = /^ch(mod|own|grp)$/.test(run.name) && has('-R', '--recursive');
    const changed = changesAll ? operandsOf(run) : run.name === 'mv' ? operandsOf(run).slice(0, -1) : [];
    const vital = changed
      .flatMap((path) => bothWays(wholeOf(path), given))
      .find((path) => isVital(path, given));
    return vital ? ask(`It changes all of ${vital}.`) : [];
  });

function writtenBy(run: Run): string[] {
  const { name, args, cwd } = run;
  if (name === 'dd')
    return args.filter((arg) => arg.startsWith('of=')).map((arg) => locate(cwd, arg.slice(3)));
  if (/^(tee|truncate|shred)$/.test(name)) return operandsOf(run, '-s -n');
  if (/^(sed|perl)$/.test(name))
    return readArguments(args, '-e -I -M').has('-i', '--in-place')
      ? operandsOf(run, '-e').slice(args.includes('-e') ? 0 : 1)
      : [];
  const flags = {
    curl: '-o --output',
    wget: '-O --output-document',
    cp: '-t --target-directory',
    mv: '-t --target-directory',
  };
  const flag = Object.hasOwn(flags, name) ? flags[name as keyof typeof flags] : '';
  const named = readArguments(args, flag).value(...flag.split(' '));
  if (named) return [locate(cwd, named)];
  if (!/^(cp|mv|ln|install|rsync)$/.test(name)) return [];
  const sources = operandsOf(run, '-m');
  const target = sources.pop();
  // The last operand may be the file, or the folder that the others go into.
  return target
    ? [target, ...(/\/\.?$/.test(target) ? sources.map((path) => `${target}/${basename(path)}`) : [])]
    : [];
}

function writtenPaths({ script }: Case): string[] {
  return [
    ...script.redirects.filter(({ writes }) => writes).map(({ path }) => path),
    ...script.runs.flatMap(writtenBy),
  ];
}

/** What it writes, makes, moves or deletes. */
export function changedPaths(given: Case): string[] {
  const others = given.script.runs.filter(({ name }) => /^(rm|rimraf|rmdir|mv|touch|mkdir)$/.test(name));
  return [...writtenPaths(given), ...others.flatMap((run) => operandsOf(run, '-m'))];
}

export const writes: Guard = (given) =>
  writtenPaths(given)
    .flatMap((path) => (isKnown(path) ? bothWays(path, given) : normalize(path)))
    .flatMap((path) => {
      if (DISK.test(path)) return deny(`It would write over the disk ${path}.`);
      if (/^\/dev\/[^/]*\uFFFF/.test(path))
        return ask('It writes to a device that is only known once it runs.');
      if (runsCodeLater(given.workspace, path) || LOGIN_FILE.test(path))
        return ask('It writes a file that can run code later.');
      return SYSTEM_FILE.test(path) && !isInside(given.workspace, path) && !/^\/proc\/\w+\/fd\//.test(path)
        ? ask(`It writes ${path}, which is the system's.`)
        : [];
    });

/** Every word of a command that could be a path. */
export function namedPaths(given: Case): string[] {
  const { runs, redirects } = given.script;
  const words = runs
    .filter(({ name }) => name !== 'echo' && name !== 'printf')
    .flatMap(({ args, cwd }) =>
      args
        .filter((arg) => arg.length < MAX_PATH_LENGTH && !/^$|\n|^-[\w-]*$/.test(arg))
        .map((arg) => locate(cwd, arg.replace(/^[\w-]*=@?|^@|^-\w(?=\/)|^file:\/\//, ''))),
    );
  return [...new Set([...words, ...redirects.map(({ path }) => path)])].flatMap((path) =>
    bothWays(path, given),
  );
}

function searchesWholeFolders({ name, args }: Run): boolean {
  return (
    /^(rg|ag|tar|rsync)$/.test(name) ||
    (/^(e?grep|cp|scp|zip)$/.test(name) && readArguments(args).has('-r', '-R', '-a', '--recursive'))
  );
}

/** The home holds the token, with which an agent could approve its own calls, and the socket of every pane. */
export const ownHome: Guard = (given) => {
  const { call, home, script } = given;
  if (call.kind !== 'shell' && call.kind !== 'mcp' && call.kind !== 'other') return [];
  const isNamed =
    call.summary
      .split(home)
      .slice(1)
      .some((rest) => !/^[\w.-]/.test(rest)) || /\$\{?COPPICE_(HOME|HOOK)/.test(call.summary);
  if (isNamed || namedPaths(given).some((path) => mayReach(path, home)))
    return ask("It reaches for coppice's home.");
  return script.runs.flatMap((run) => {
    const isQuery = run.args.length === 1 && /^(-V|-h|--version|--help)$/.test(run.args[0] ?? '');
    if (run.name === 'coppice' && !isQuery) return ask('It commands coppice itself.');
    const onlyLooks =
      /^(-?ls|list-\w+|has-session|capture-pane)$/.test(run.args[0] ?? '') && !run.args.includes(';');
    if (/^(tmux|screen)$/.test(run.name) && !isQuery && !onlyLooks)
      return ask("It drives terminals, which no guard sees into and which may be coppice's own.");
    // The first operand of a search is its pattern, and the last of a copy is where it goes.
    const folders = searchesWholeFolders(run) ? operandsOf(run, '-C') : [];
    const read = /grep|^[ra]g$/.test(run.name)
      ? folders.slice(1)
      : /cp|rsync/.test(run.name)
        ? folders.slice(0, -1)
        : folders;
    return read.some((path) => bothWays(path, given).some((folder) => isInside(folder, home)))
      ? ask("It reads a folder that holds coppice's home.")
      : [];
  });
};
