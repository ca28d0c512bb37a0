// Debian's Chromium on the inspector. A page can reach only the loopback address that it was opened on.
import { chromium } from 'playwright-core';

export const launchBrowser = () =>
  chromium.launch({
    executablePath: process.env.CHROMIUM ?? '/usr/bin/chromium',
    args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  });

/** Opens a link in a profile of its own. `page.faults` gathers errors and breaches of the content security policy. */
export async function openPage(browser, url, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, ...options });
  const page = Object.assign(await context.newPage(), { faults: [], requested: [] });
  context.on('request', (request) => page.requested.push(request.url()));
  page.on('pageerror', (error) => page.faults.push(error.message));
  page.on('console', (line) => /Content Security Policy/.test(line.text()) && page.faults.push(line.text()));
  await page.goto(url);
  return page;
}

export const newLink = async (world) => (await world.http('/inspector/links', {})).body.url;
