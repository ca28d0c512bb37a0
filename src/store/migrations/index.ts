import conversations from './001-conversations.js';

/** A store's format is the number of these that it has had. Once released, a migration never changes. */
export const MIGRATIONS: string[] = [conversations];
