import type { Login } from '../login.js';

export const login: Login = {
  // The default flow ends at a port on this machine, which a phone's browser cannot reach.
  args: () => ['login', '--device-auth'],
  read(screen) {
    const [, link, code] = /(https:\/\/\S+)\s+2\. Enter this one-time code.*\n\s*(\S+)\n/.exec(screen) ?? [];
    return link ? { link, code } : undefined;
  },
};
