// Times that the domain keeps as ISO 8601 text.

export function isoTimeColumn([name, column]: [string, string]): string {
  return `CONCAT(REPLACE(${column}, ' ', 'T'), 'Z') AS ${name}`;
}

export function sqlTime(isoTime: string): string {
  return isoTime.slice(0, -1);
}
