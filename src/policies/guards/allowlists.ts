/** The operator's lists of tools and paths. A match in `deny` wins over any in `allow`. */
import { basename, dirname, join, resolve } from 'node:path';
import picomatch from 'picomatch';
import { isInside } from '../permissions.js';
import { changedPaths, namedPaths } from './files.js';
import { ask, type Case, deny, type Guard } from './guard.js';
import { isKnown } from './words.js';

/** A tool goes by its CLI's name for it and by its kind, so that one list can serve both frameworks. */
export const toolLists: Guard = ({ call: { tool, kind }, rules: { tools } }) => {
  const isIn = (patterns: string[]): boolean =>
    patterns.some((it) => it === kind || picomatch.isMatch(tool, it));
  if (isIn(tools.deny)) return deny(`The tool ${tool} is on the operator's deny list.`);
  const actsOnNothing = kind === 'internal' || kind === 'question' || kind === 'plan';
  return !tools.allow || actsOnNothing || isIn(tools.allow)
    ? []
    : deny(`The tool ${tool} is not on the operator's allow list.`);
};

/** A pattern starts at the workspace unless it starts with `/` or `~`, and covers all that lies below a match. */
function matcherOf(
  patterns: string[],
  { workspace, userHome, follow }: Case,
  nocase: boolean,
): (path: string) => boolean {
  const tests = patterns.flatMap((pattern) => {
    const { base, glob } = picomatch.scan(pattern);
    const folder = resolve(
      workspace,
      base.replace(/^~(?=\/|$)/, () => userHome),
    );
    return [...new Set([folder, follow(folder)])].map((root) => {
      const start = root.replace(/[^\w/]/g, '\\$&');
      const whole = glob ? `${start.replace(/\/$/, '')}/${glob}` : start;
      return picomatch([whole, `${whole.replace(/\/$/, '')}/**`], { dot: true, nocase });
    });
  });
  return (path) => tests.some((test) => test(path));
}

/** A word, and the files that a glob in its last part would match. */
function withMatches(path: string, { list }: Case): string[] {
  const [folder, glob] = [dirname(path), basename(path)];
  const names = /[*?[]/.test(glob) ? list(folder).filter((name) => picomatch.isMatch(name, glob)) : [];
  return [path, ...names.map((name) => join(folder, name))];
}

export const pathLists: Guard = (given) => {
  const { call, rules, files, follow } = given;
  const { allow, deny: denied } = rules.paths;
  if (denied.length > 0) {
    const named = [
      ...call.paths,
      ...(call.writtenPaths ?? []),
      ...namedPaths(given).flatMap((path) => withMatches(path, given)),
    ];
    const path = named.find(matcherOf(denied, given, true));
    if (path) return deny(`The path ${path} is on the operator's deny list.`);
  }
  if (!allow || call.kind === 'internal') return [];
  const isAllowed = matcherOf(allow, given, false);
  const written = changedPaths(given).filter((path) => !/^\/dev\/(null|stdout|stderr)$/.test(path));
  const used = [
    ...call.paths.filter((path) => !isInside(files, path)),
    ...written.filter(isKnown).map(follow),
  ];
  const path = used.find((it) => !isAllowed(it));
  if (path) return deny(`The path ${path} is not on the operator's allow list.`);
  return written.every(isKnown) ? [] : ask('It writes to a path that is only known once it runs.');
};
