import type { Part } from './part.js';

export { guardsSettings } from '../../actors/guards/settings.js';

/** Guards run inside each session's hook calls and reply checks, so they add no child. */
export const guardsPart: Part = () => ({});
