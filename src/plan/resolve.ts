// Turns a path as a plan writes it into paths from the repository's root.
import { posix } from 'node:path';
import { GatesError } from '../lib/error.ts';
import { groupBy, memoize } from '../lib/grouping.ts';
import { library } from '../lib/library.ts';
import type { TaskPath } from './dialects/tasks.ts';
import type { WrittenPath } from './paths.ts';
import { MAX_BRACES, MAX_ENTRIES, MAX_PATH_LENGTH } from './plan.ts';

export interface ResolvedPath {
  path: string;
  resolvedFrom?: string;
  /**
   * Whether only the file's name matched. Call it after the whole plan is read, as a later path may confirm the match.
   */
  isGuess?: () => boolean;
}

export type Resolution = ResolvedPath | { why: string };

export interface PathContext {
  /** What the line's verb or link proves about a bare name: that it is a file, or that it is a new file. */
  certainty?: 'file' | 'new';
  /** Whether the writer may have left out the first folders, as is common in loose lists and after a full path. */
  mayBeShortened?: boolean | undefined;
  folder?: string | undefined;
}

const ABSOLUTE = /^(?:\/|[a-z]:\/)/i;
const URL_OR_ROUTE = /^[a-z][a-z+]+:\/\/|\/:\w|^[\w-]+\.(?:com|org|net|io)\/[^.]+$/i;
// As in `cart.h/.cpp` and `cart.xaml[.cs]`.
const TWO_FILES = /\w\.[a-z]{1,5}(?:\/\.[a-z]{1,4}|\[\.[a-z]+\])$/;
const PLACEHOLDER =
  /[<>…]|(?:^|\/)(?:\.{3,}(?:\/|$)|(?:exact\/)?path\/to\/)|^\$\{|^\{\{[^/]*\}\}$|^\[[^/\]]*\]$|^(?:TODO|x{3,})$/;

const withSlashes = (path: string) =>
  path.replaceAll('\\', '/').replace(/^\/?([a-z]):\//i, (_, drive) => `${drive.toLowerCase()}:/`);

/** Makes a function that turns a written path into one from the root, or says why it cannot. */
export function pathResolver(
  root: string,
  files: RepoFiles,
): (written: WrittenPath, context: PathContext) => Resolution {
  const rootPrefix = posix.join(withSlashes(root).normalize('NFC'), '/');
  // The root of the checkout on the author's machine, inferred from the plan's other absolute paths.
  const authorRoots = new Set<string>();

  function resolveFromOtherMachine(path: string, isNew: boolean): Resolution {
    const matches = endingsOf(path).filter(files.hasFile);
    const rootOf = (match: string) => path.slice(0, -match.length);
    const [match, ...others] = matches.length > 1 ? matches.filter((each) => authorRoots.has(rootOf(each))) : matches;
    if (matches.length > 1 && (!match || others.length > 0)) return ambiguous(path, matches);
    // A matching file name proves nothing for a new file, or for a system file such as /etc/hosts.
    const matchesByNameOnly =
      match &&
      !match.includes('/') &&
      !authorRoots.has(rootOf(match)) &&
      (isNew || /^\/(?:etc|usr|var|tmp)\/[^/]+$/.test(path));
    if (!match || matchesByNameOnly)
      return { why: `${path} lies outside this repo: write the path from the repo's root` };
    const isThisRepo = match.includes('/') || posix.basename(rootOf(match)) === posix.basename(rootPrefix);
    if (isThisRepo) authorRoots.add(rootOf(match));
    return { path: match, resolvedFrom: path, isGuess: () => !authorRoots.has(rootOf(match)) };
  }

  function resolveName(name: string, { certainty }: PathContext): Resolution {
    if (certainty === 'new' || files.hasFile(name)) return { path: name };
    if (files.hasFolder(name)) return { path: `${name}/` };
    const [match, ...others] = files.named(name);
    if (others.length > 0) return ambiguous(name, files.named(name));
    if (match) return { path: match, resolvedFrom: name };
    return certainty ? { path: name } : { why: `no file is named ${name}: write its path, or ./${name} for the root` };
  }

  function resolveShortened(path: string): Resolution | undefined {
    if (startsInRepo(path, files)) return undefined;
    const matches = files.endingWith(path);
    if (matches.length > 1) return ambiguous(path, matches);
    return matches[0] ? { path: matches[0], resolvedFrom: path } : undefined;
  }

  return (written, context) => {
    if (written.form === 'quoted') return withinRepo(written.path.normalize('NFC'));
    const path = chooseSpelling(written, rootPrefix, files);
    const why = whyNotAPath(path, files);
    if (why) return { why };
    if (ABSOLUTE.test(path)) {
      const absolute = posix.normalize(path);
      if (!absolute.startsWith(rootPrefix)) return resolveFromOtherMachine(absolute, context.certainty === 'new');
      const inside = withinRepo(absolute.slice(rootPrefix.length));
      return 'why' in inside ? inside : { ...inside, resolvedFrom: path };
    }
    const folder = context.folder?.replace(/^\.\//, '');
    if (folder && !path.startsWith(folder) && !startsInRepo(path, files)) {
      const inside = withinRepo(folder + path);
      return 'why' in inside ? inside : { ...inside, resolvedFrom: path };
    }
    if (!/[/*]/.test(path)) return resolveName(path, context);
    const inside = (context.mayBeShortened && resolveShortened(path)) || withinRepo(path);
    const mayBeFolder = 'path' in inside && !/[.*][^/]*$|\/$/.test(inside.path);
    return mayBeFolder && files.hasFolder(inside.path) ? { path: `${inside.path}/` } : inside;
  };
}

/** Files that a new project keeps at its root. */
const ROOT_FILE =
  /^(?:(?:README|CHANGELOG)\.md|(?:package|tsconfig)\.json|(?:pyproject|Cargo)\.toml|go\.mod|requirements\.txt|(?:docker-)?compose\.ya?ml|(?:Make|Docker)file|\.gitignore|\.env\.example)$/;

/** Makes a function that finds the file which a task means, if there is just one. `headingFolder` is a hint. */
export function taskPathLocator(root: string, files: RepoFiles) {
  const resolveOne = pathResolver(root, files);
  const resolve = (written: WrittenPath, folder?: string): ResolvedPath[] => {
    const certainty = ROOT_FILE.test(written.path) ? 'file' : undefined;
    const resolution = resolveOne(written, { mayBeShortened: true, folder, certainty });
    return 'path' in resolution ? [resolution] : [];
  };
  return (written: Omit<TaskPath, 'kind'>, headingFolder?: string): ResolvedPath[] => {
    const { path } = written;
    if (path.length > MAX_PATH_LENGTH) return [];
    if (written.folder) return resolve({ ...written, path: written.folder + path }, headingFolder);
    const found = resolve(written);
    const isElsewhere = found.some((each) => files.hasFile(each.path)) && !files.hasFile(headingFolder + path);
    return headingFolder && !isElsewhere ? resolve(written, headingFolder) : found;
  };
}

function whyNotAPath(path: string, files: RepoFiles): string | undefined {
  if (URL_OR_ROUTE.test(path)) return 'a URL or a route is not a file of this repo';
  if (PLACEHOLDER.test(path)) return `${path} is a placeholder: write the real path`;
  if (/^(?:[~@]|\$\w+)\/|\p{Cc}/u.test(path)) return `write ${path} as a path from the repo's root`;
  if (/[／＼．]/.test(path) && !files.hasFile(path)) return `${path} has a full-width slash or dot: type / and .`;
  if (TWO_FILES.test(path) && !files.hasFile(path)) return `${path} stands for several files: write each in full`;
  return undefined;
}

/**
 * A link's target may be specific to the author's machine or the plan's folder. Its text then shows which part to use.
 */
function chooseSpelling({ path, label = '' }: WrittenPath, rootPrefix: string, files: RepoFiles): string {
  const [target, text] = [withSlashes(path), withSlashes(label)];
  const isUnsure =
    target.startsWith('../') || (ABSOLUTE.test(target) && text.includes('/') && !target.startsWith(rootPrefix));
  if (!isUnsure || !text || !target.endsWith(`/${text}`)) return target;
  const existing = endingsOf(target).find((ending) => ending.length >= text.length && files.hasFile(ending));
  const fromRoot = target.replace(/^(?:\.\.\/)+/, '');
  return existing ?? (startsInRepo(fromRoot, files) ? fromRoot : text);
}

export const startsInRepo = (path: string, files: RepoFiles): boolean =>
  path.includes('/') && files.hasFolder(path.split('/', 1)[0] ?? '');

function endingsOf(path: string): string[] {
  const segments = path.split('/');
  return segments.map((_, index) => segments.slice(index).join('/'));
}

function withinRepo(spelled: string): Resolution {
  const path = posix.normalize(spelled);
  if (/^(?:\/|\.\.(?:\/|$))/.test(path)) return { why: `${spelled} leaves the repo` };
  return /^\.\/?$/.test(path) ? { why: 'the whole repo is not a path: list files or folders' } : { path };
}

function ambiguous(name: string, matches: readonly string[]): Resolution {
  return {
    why: `${name} fits ${matches.length} files, such as ${matches[0]} and ${matches[1]}: write the path from the repo's root`,
  };
}

/** Looks names up among a repo's files, which it lists on first use. */
export interface RepoFiles {
  hasFile(path: string): boolean;
  hasFolder(path: string): boolean;
  named(name: string): readonly string[];
  /** The files in some folder whose paths end with these segments. */
  endingWith(path: string): readonly string[];
  /** The same for folders. */
  foldersEndingWith(path: string): readonly string[];
}

export function indexFiles(list: () => readonly string[]): RepoFiles {
  let index: ReturnType<typeof buildIndex> | undefined;
  const built = () => {
    index ??= buildIndex(list());
    return index;
  };
  // Thousands of files may share a name, so each name's endings are indexed once.
  const endingsOfName = memoize((name) =>
    groupBy(
      (built().byName.get(name) ?? []).flatMap((file) =>
        endingsOf(file)
          .slice(1)
          .map((ending) => ({ file, ending })),
      ),
      ({ ending }) => ending,
    ),
  );
  let folders: RepoFiles | undefined;
  return {
    foldersEndingWith: (path) => {
      folders ??= indexFiles(() => [...built().folders]);
      return folders.endingWith(path);
    },
    endingWith: memoize((path) => (endingsOfName(posix.basename(path)).get(path) ?? []).map(({ file }) => file)),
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

const FIX = 'List folders (src/app/) or patterns (src/**/*.ts) in place of single files.';

/** Makes a function that expands `{a,b}`, and refuses once it has given out more paths than a plan may hold. */
export function braceExpander(): (path: string, isLiteral: boolean) => string[] {
  let left = MAX_ENTRIES;
  return (path, isLiteral) => {
    const hasGroups = !isLiteral && /\{[^{}]*,/.test(path);
    const hasTooMany = hasGroups && path.split(/[{}]/, MAX_BRACES + 2).length > MAX_BRACES + 1;
    const paths = hasGroups && !hasTooMany ? expand(path, left + 1) : [path];
    left -= paths.length;
    if (left >= 0 && !hasTooMany) return paths.filter(Boolean);
    const limit = `the plan is over the limit of ${MAX_ENTRIES.toLocaleString('en')} entries after brace expansion`;
    throw new GatesError(hasTooMany ? `${limit}, or of ${MAX_BRACES} braces in a path` : limit, FIX);
  };
}

function expand(path: string, max: number): string[] {
  // With its dots escaped, `{1..9}` stays a name. A longer path is refused later.
  const pattern = path.slice(0, MAX_PATH_LENGTH).replaceAll('\\', '/').replaceAll('.', '\\.').replaceAll(', ', ',');
  // The library drops empty results, which must count too: a leading slash keeps them.
  return library('brace-expansion')
    .expand(`/${pattern}`, { max, maxLength: max * (MAX_PATH_LENGTH + 1) })
    .map((each) => each.slice(1));
}
