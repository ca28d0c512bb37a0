const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;

/**
 * When "resets 5:26pm (UTC)" or "try again at 5:20 PM" next comes round. A reset on a later day is worded with
 * a date, and gives undefined.
 */
export function nextClockTime(message: string, now: number): number | undefined {
  const match = /(?:resets|again at) (\d\d?)(?::(\d\d))? ?([ap])m(?: \(([\w/+-]+)\))?/i.exec(message);
  if (!match) return undefined;
  const [, hour, minute = '0', half, timeZone] = match;
  const wanted = ((Number(hour) % 12) + (half?.toLowerCase() === 'p' ? 12 : 0)) * 60 + Number(minute);
  const [nowHour, nowMinute] = new Date(now).toLocaleTimeString('en-GB', { timeZone }).split(':').map(Number);
  const ahead = (wanted - (Number(nowHour) * 60 + Number(nowMinute))) * MINUTE;
  return now - (now % MINUTE) + ((ahead + DAY) % DAY);
}
