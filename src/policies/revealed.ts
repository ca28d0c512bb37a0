/** Spells out the characters that would hide or reorder part of what a person is asked to judge. */
export const revealed = (text: string): string =>
  text.replace(
    /(?![\n\t])[\p{C}\p{DI}\p{Zl}\p{Zp}]/gu,
    (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`,
  );
