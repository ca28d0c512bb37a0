import type { Login } from '../login.js';

export const login: Login = {
  args: (email) => ['auth', 'login', ...(email ? [`--email=${email}`] : [])],
  read(screen) {
    const link = /(https:\/\/\S+?)\s*Paste code here/.exec(screen)?.[1];
    return link ? { link } : undefined;
  },
  returnedCode: /^[\w-]+#[\w-]+$/,
};
