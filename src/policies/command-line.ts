export interface CommandLine {
  name: string;
  argument: string;
}

/** A command is one line: longer text that happens to start with a slash is meant for the agent. */
export function parseCommandLine(text: string): CommandLine | undefined {
  const line = text.trim();
  if (!line.startsWith('/') || line.includes('\n')) return undefined;
  const [word = ''] = line.split(/\s/, 1);
  return { name: word.slice(1).toLowerCase(), argument: line.slice(word.length).trim() };
}
