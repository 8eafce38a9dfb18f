import { posix } from 'node:path';

/** Looks names up among a repo's files, which it lists on first use. */
export interface RepoFiles {
  hasFile(path: string): boolean;
  hasFolder(path: string): boolean;
  named(name: string): readonly string[];
}

export function indexFiles(list: () => readonly string[]): RepoFiles {
  let index: ReturnType<typeof buildIndex> | undefined;
  const built = () => {
    index ??= buildIndex(list());
    return index;
  };
  return {
    hasFile: (path) => built().files.has(path),
    hasFolder: (path) => built().folders.has(path),
    named: (name) => built().byName.get(name) ?? [],
  };
}

function buildIndex(paths: readonly string[]) {
  const files = new Set(paths.map((path) => path.normalize('NFC')));
  const folders = new Set<string>();
  const byName = new Map<string, string[]>();
  for (const file of files) {
    const name = posix.basename(file);
    if (!byName.get(name)?.push(file)) byName.set(name, [file]);
    for (let folder = posix.dirname(file); folder !== '.' && !folders.has(folder); folder = posix.dirname(folder)) {
      folders.add(folder);
    }
  }
  return { files, folders, byName };
}
