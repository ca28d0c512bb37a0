import type { z } from 'zod';
import { Refusal } from '../policies/refusal.js';

/** What is wrong, by the name of the field. */
export function describeIssues({ issues }: z.ZodError): string {
  const at = (...path: PropertyKey[]): string => path.map(String).join('.');
  const faults = issues.flatMap((issue) => {
    if (issue.code === 'unrecognized_keys')
      return issue.keys.map((key) => `unknown key "${at(...issue.path, key)}"`);
    const message = issue.code === 'invalid_key' ? issue.issues[0]?.message : inPlainWords(issue.message);
    return issue.path.length > 0 ? `${at(...issue.path)}: ${message}` : `${message}`;
  });
  return faults.slice(0, 5).join('; ').slice(0, 1000);
}

const inPlainWords = (message: string): string =>
  message
    .replace(/^Invalid input: (expected \w+), received undefined$/, 'is missing ($1)')
    .replace(/^Invalid (input|option): /, '');

const MAX_DEPTH = 100;

/** Whatever walks a value by recursion, `JSON.stringify` included, would overflow the stack on a deep one. */
function isDeeperThan(depth: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return depth === 0 || Object.values(value).some((inner) => isDeeperThan(depth - 1, inner));
}

/** Outside input is parsed once, here. A check that carries `params.status` refuses with that status. */
export function parseInput<Shape extends z.ZodType>(shape: Shape, input: unknown): z.infer<Shape> {
  if (isDeeperThan(MAX_DEPTH, input))
    throw new Refusal('invalid_request', `The input has over ${MAX_DEPTH} levels of nesting.`);
  const { success, data, error } = shape.safeParse(input);
  if (success) return data;
  const tooLarge = error.issues.some((issue) => issue.code === 'custom' && issue.params?.status === 413);
  throw new Refusal(tooLarge ? 'too_large' : 'invalid_request', describeIssues(error), tooLarge ? 413 : 400);
}
