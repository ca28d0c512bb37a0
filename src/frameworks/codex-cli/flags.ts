/** One `-c` flag: a setting for this process alone, which leaves the user's config file as it is. */
export function configFlag(key: string, value: unknown): string[] {
  return ['-c', `${key}=${inlineToml(value)}`];
}

function inlineToml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inlineToml).join(',')}]`;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  return `{${Object.entries(value)
    .map(([key, inner]) => `${JSON.stringify(key)}=${inlineToml(inner)}`)
    .join(',')}}`;
}
