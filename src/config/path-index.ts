// Looks up the entries of a plan that match a path: exact files, folders and patterns.
import { compileGlob, isPattern, type Matcher } from './glob.ts';

export interface Listed {
  path: string;
  literal?: boolean;
}

export const isExact = ({ path, literal }: Listed): boolean =>
  !path.endsWith('/') && (Boolean(literal) || !isPattern(path));

/** Up to this many patterns are simply tried one by one. */
const FEW_PATTERNS = 64;
const KEY_LENGTH = 16;

interface Candidate<Item> {
  item: Item;
  position: number;
  matches?: Matcher;
}

/** Finds the items that match a path, without trying every item on every path. */
export class PathIndex<Item extends Listed> {
  private readonly files = new Map<string, Item[]>();
  /** Folders and patterns, by the folder that they start in. */
  private readonly patternsByFolder = new Map<string, FolderPatterns<Item>>();

  constructor(items: Iterable<Item>) {
    const byFolder = new Map<string, Candidate<Item>[]>();
    let position = 0;
    for (const item of items) {
      const path = item.path.normalize('NFC');
      position++;
      if (isExact(item)) append(this.files, path, item);
      else if (item.literal) append(byFolder, path, { item, position, matches: () => true });
      else append(byFolder, fixedFolderOf(path), { item, position });
    }
    for (const [folder, candidates] of byFolder)
      this.patternsByFolder.set(folder, new FolderPatterns(folder, candidates));
  }

  exact(path: string): Item[] {
    return this.files.get(path.normalize('NFC')) ?? [];
  }

  /** The folders and patterns that match a path. */
  around(path: string): Item[] {
    if (this.patternsByFolder.size === 0) return [];
    const normal = path.normalize('NFC');
    const matching: Item[] = [];
    for (const folder of foldersAbove(normal)) {
      for (const candidate of this.patternsByFolder.get(folder)?.candidatesFor(normal.slice(folder.length)) ?? []) {
        candidate.matches ??= compileGlob(candidate.item.path);
        if (candidate.matches(path)) matching.push(candidate.item);
      }
    }
    return matching;
  }

  /** How many patterns the index cannot tell apart, so that one path may have to be tried on them all. */
  get alike(): number {
    return [...this.patternsByFolder.values()].reduce((sum, { alike }) => sum + alike, 0);
  }
}

interface TrieNode<Value> {
  values?: Value[];
  next: Map<string, TrieNode<Value>>;
}

/**
 * The patterns that start in one folder. Each is filed in a trie under its rarest piece of plain text. A path can match
 * only a pattern whose piece it contains, so one scan of the path finds the few that are worth trying.
 */
class FolderPatterns<Item extends Listed> {
  readonly alike: number = 0;
  private readonly root: TrieNode<Candidate<Item>> = { next: new Map() };

  constructor(folder: string, candidates: Candidate<Item>[]) {
    if (candidates.length <= FEW_PATTERNS) {
      this.root.values = candidates;
      return;
    }
    const pieces = candidates.map(({ item }) => plainPieces(item.path.normalize('NFC').slice(folder.length)));
    const uses = new Map<string, number>();
    for (const piece of pieces.flat()) uses.set(piece, (uses.get(piece) ?? 0) + 1);
    const rarestFirst = (a: string, b: string) => (uses.get(a) ?? 0) - (uses.get(b) ?? 0) || b.length - a.length;
    const byKey = new Map<string, Candidate<Item>[]>();
    for (const [index, candidate] of candidates.entries())
      append(byKey, pieces[index]?.sort(rarestFirst)[0] ?? '', candidate);
    for (const [key, values] of byKey) {
      let node = this.root;
      for (const unit of key.split('')) {
        const child = node.next.get(unit) ?? { next: new Map() };
        node.next.set(unit, child);
        node = child;
      }
      node.values = values;
      if (values.length > FEW_PATTERNS) this.alike += values.length;
    }
  }

  /** `rest` is the path below the folder. The patterns come in the order in which they were listed. */
  candidatesFor(rest: string): Candidate<Item>[] {
    if (this.root.next.size === 0) return this.root.values ?? [];
    const found = new Set([this.root]);
    for (let start = 0; start < rest.length; start++) {
      let node = this.root.next.get(rest.charAt(start));
      for (let end = start + 1; node; end++) {
        if (node.values) found.add(node);
        node = node.next.get(rest.charAt(end));
      }
    }
    return [...found].flatMap(({ values = [] }) => values).sort((a, b) => a.position - b.position);
  }
}

/** Text that every match contains. That leaves out what is in braces, and slashes, as `a/**\/b` matches `a/b`. */
function plainPieces(glob: string): string[] {
  const [open, close] = [glob.indexOf('{'), glob.lastIndexOf('}')];
  const outsideBraces = open >= 0 && close > open ? `${glob.slice(0, open)}*${glob.slice(close + 1)}` : glob;
  return [...new Set(outsideBraces.match(new RegExp(`[^*/]{1,${KEY_LENGTH}}`, 'g')))];
}

/** From the root, which is the empty string, down to the path's own folder; each with its trailing `/`. */
export function foldersAbove(path: string): string[] {
  const folders = [''];
  for (let end = path.indexOf('/'); end >= 0; end = path.indexOf('/', end + 1)) folders.push(path.slice(0, end + 1));
  return folders;
}

function fixedFolderOf(glob: string): string {
  const fixed = isPattern(glob) ? glob.slice(0, glob.search(/[*{]/)) : glob;
  return fixed.slice(0, fixed.lastIndexOf('/') + 1);
}

function append<Value>(map: Map<string, Value[]>, key: string, value: Value): void {
  const values = map.get(key);
  if (values) values.push(value);
  else map.set(key, [value]);
}
