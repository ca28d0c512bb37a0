import type { ReplyCheck } from '../session/review.js';

export const runChecks: ReplyCheck[] = [];
