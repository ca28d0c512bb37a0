import { notifier } from '../../actors/unattended/notifier.js';
import { unattendedKeys } from '../../actors/unattended/settings.js';
import type { Part } from './part.js';

export const unattendedSettings = unattendedKeys;

export const unattendedPart: Part = (runtime) => ({
  // In `core`, so that it listens before any part that may post as it starts.
  core: [notifier(runtime)],
});
