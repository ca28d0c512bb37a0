/** How an agent sends a file to a chat: a marker on a line of its own, outside any code block. */

export const ATTACHMENT_HINT =
  'This comes from a chat. To send a file of the workspace with your reply, write [[attach: its/path]] on a line of its own.';

export function takeAttachments(reply: string): { text: string; paths: string[] } {
  const paths = new Set<string>();
  let isCode = false;
  const lines = reply.split('\n').filter((line) => {
    if (/^\s*(```|~~~)/.test(line)) isCode = !isCode;
    const path = isCode ? undefined : /^\[\[attach:(.{1,1000})\]\]$/.exec(line.trim())?.[1]?.trim();
    if (path) paths.add(path);
    return !path;
  });
  return { text: lines.join('\n'), paths: [...paths] };
}
