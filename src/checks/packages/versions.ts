// What the comparisons with Node's and Python's lock files have in common.

export interface Comparison {
  /** Packages at another version than the lock file's, such as `semver 7.5.4 (locked: 7.6.3)`. */
  outdated: string[];
  /** The absolute paths of packages that the lock file does not have. */
  extraneous: string[];
}

export type Pin = [name: string, version: string];

export function versionsByName(pins: readonly Pin[]): (name: string) => string[] {
  const versions = new Map<string, string[]>();
  for (const [name, version] of pins) versions.set(name, [...(versions.get(name) ?? []), version]);
  return (name) => versions.get(name) ?? [];
}

export const describe = ({ name, version }: { name: string; version: string }, locked: readonly string[]): string =>
  `${name} ${version} (locked: ${[...new Set(locked)].join(' or ')})`;
