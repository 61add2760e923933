const counts = new Intl.NumberFormat();
const times = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

export function formatCount(count: number): string {
  return counts.format(count);
}

export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export function formatTime(isoTime: string): string {
  return times.format(new Date(isoTime));
}

/** The time of day alone, if it is on the same day as `now`. */
export function formatMoment(isoTime: string, now: number): string {
  const time = new Date(isoTime);
  const isToday = time.toDateString() === new Date(now).toDateString();
  return time.toLocaleString(undefined, {
    timeStyle: time.getSeconds() === 0 ? 'short' : 'medium',
    dateStyle: isToday ? undefined : 'medium',
  });
}

/** As "Black · 42". A sale with no options goes by its item's name. */
export function formatOptions(options: Record<string, string>, itemName: string): string {
  return Object.values(options).join(' · ') || itemName;
}

/** As "Runner · Black · 42". */
export function formatSaleName(itemName: string, options: Record<string, string>): string {
  return [itemName, ...Object.values(options)].join(' · ');
}

/** As "4:07", "1:04:07" or "2 days 1:04:07". */
export function formatDuration(milliseconds: number): string {
  const seconds = Math.max(0, Math.ceil(milliseconds / 1000));
  const days = Math.floor(seconds / 86_400);
  const clock = new Date(seconds * 1000).toISOString().slice(11, 19);
  return days > 0 ? `${plural(days, 'day')} ${clock.replace(/^0/, '')}` : clock.replace(/^(00:)?0?/, '');
}

/** "sold_out" as "Sold out". */
export function inWords(code: string): string {
  return code.charAt(0).toUpperCase() + code.slice(1).replaceAll('_', ' ');
}
