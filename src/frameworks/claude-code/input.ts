// The joiner and selector inside an emoji are the only invisible characters that the CLI lets through.
const INVISIBLE = /(?<!\p{Emoji}|\p{Emoji}\uFE0F)[\u200D\uFE0F]|(?![\u200D\uFE0F])[\p{Cf}\p{DI}]/gu;

/** An `@` that opens a word inlines the file that it names, with no hook. One inside an address does not. */
const FILE_INCLUDE = /(?<![\w\\])@(?=\S)/g;

/** A path to an image is swapped for the image, if it ends a line or comes before another path. */
const IMAGE_PATH = /(?<!\S)\S*\.(?:png|jpe?g|gif|webp)['"]?(?=\s*$|\s+\/)/gim;

export function escapeInput(text: string): string {
  return text
    .replace(INVISIBLE, '')
    .normalize('NFC')
    .replaceAll('\t', '    ')
    .replace(IMAGE_PATH, '`$&`')
    .replace(FILE_INCLUDE, '\\@');
}
