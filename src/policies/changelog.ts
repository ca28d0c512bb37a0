/**
 * The sections of a changelog from `to` back to just after `from`. It lists releases newest first, each under
 * `## <version>`. Empty after a downgrade, since `to` cannot know what came later.
 */
export function changesBetween(changelog: string, from: string, to: string): string {
  const release = (version: string): string => version.replace(/[-+].*/, '');
  const isNewer = (a: string, b: string): boolean =>
    release(a).localeCompare(release(b), 'en', { numeric: true }) > 0;
  if (isNewer(from, to)) return '';
  return changelog
    .split(/^(?=## )/m)
    .filter((section) => {
      const version = /^## \[?(\d+\.\d+\.\d+[\w.+-]*)/.exec(section)?.[1];
      return version && (version === to || (isNewer(version, from) && !isNewer(version, to)));
    })
    .join('')
    .trim();
}
