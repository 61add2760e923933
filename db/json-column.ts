// JSON is kept as text: MySQL's own type would reorder keys, and MariaDB has none.

export function toJsonColumn(value: unknown): string | null {
  return value === null ? null : JSON.stringify(value);
}

export function fromJsonColumn<T>(column: T): T {
  return typeof column === 'string' ? JSON.parse(column) : column;
}
