// Checks that a changed lock file moves only versions, and brings in nothing but what those need from the registry.
import { tryOrUndefined } from '../lib/error.ts';
import { groupBy } from '../lib/grouping.ts';
import type { Edit } from './edit.ts';
import { type Locked, lockFormatOf, normalise } from './lock-files.ts';

const idOf = ({ name, version }: Locked) => `${name}@${version}`;

/** What the lock file gained that no new version explains, if anything. `pinned` may not move at all. */
export function refuseLockChange({ path, kind, ...edit }: Edit, pinned: string): string | undefined {
  if (kind !== 'modify') return 'a new or deleted lock file';
  const read = (text: string) => tryOrUndefined(() => lockFormatOf(path)?.read(text));
  const before = read(edit.before);
  const after = read(edit.after);
  if (!before || !after) return 'a lock file that cannot be parsed';

  const earlier = groupBy(before, ({ name }) => name);
  const registries = new Set(before.map(({ registry }) => registry));
  const isNewVersion = ({ name, version, isLocal }: Locked) =>
    !isLocal && earlier.get(name)?.every((old) => old.version !== version);
  const needed = neededBy(after.filter(isNewVersion), after);

  for (const each of after) {
    const { name, registry } = each;
    const olds = earlier.get(name) ?? [];
    if (name === pinned && !each.isLocal && !olds.some((old) => old.version === each.version))
      return `${pinned} itself`;
    const refusal = olds.length > 0 ? refuseKnownPackage(each, olds) : refuseNewPackage(each);
    if (refusal) return refusal;
    if (olds.length > 0 || each.isUnused) continue;
    if (registry && !registries.has(registry)) return `a new host, for ${name}`;
    if (!needed.has(normalise(name))) return `${idOf(each)}, which no bumped package needs`;
  }
  return undefined;
}

function refuseNewPackage({ name, isLocal, registry }: Locked): string | undefined {
  if (isLocal) return `a new dependency: ${name}`;
  return registry === undefined ? `a source outside the registry, for ${name}` : undefined;
}

/** `olds` are the earlier entries of the same name. */
function refuseKnownPackage(entry: Locked, olds: readonly Locked[]): string | undefined {
  const { name, version, registry, source, needs, checksums = [] } = entry;
  if (entry.isLocal) {
    const neededBefore = new Set(olds.flatMap((old) => (old.isLocal ? old.needs : [])));
    const fresh = olds.some(({ isLocal }) => isLocal) ? needs.find((need) => !neededBefore.has(need)) : name;
    return fresh === undefined ? undefined : `a new dependency: ${fresh}`;
  }
  if (registry === undefined) {
    if (!olds.some((old) => old.source === source)) return `a source outside the registry, for ${name}`;
  } else if (!olds.some((old) => old.registry === registry)) return `a new host, for ${name}`;

  // Outside a registry, the address alone decides what is downloaded.
  const sameDownload = olds.filter((old) => old.source === source && (source !== undefined || old.version === version));
  const known = new Set(sameDownload.flatMap((old) => old.checksums ?? []).filter(Boolean));
  const isVouchedFor = checksums.length > 0 && checksums.every((checksum) => known.has(checksum));
  return known.size === 0 || isVouchedFor ? undefined : `a new checksum for ${idOf(entry)}`;
}

/** The names of these packages, and of all that they need directly or indirectly. */
function neededBy(from: readonly Locked[], packages: readonly Locked[]): Set<string> {
  const installed = packages.filter(({ isLocal }) => !isLocal);
  const byName = groupBy(installed, ({ name }) => normalise(name));
  const reached = new Set(from.map(({ name }) => normalise(name)));
  // The loop also visits the names that it adds to the set.
  for (const name of reached) {
    for (const needed of (byName.get(name) ?? []).flatMap(({ needs }) => needs)) reached.add(normalise(needed));
  }
  return reached;
}
