// Tells stray notes, logs and screenshots, which no check depends on, from files that someone forgot to `git add`.
import { readlinkSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { Config } from '../config/schema.ts';
import type { Repo } from '../git/repo.ts';
import { git, gitFields, runGit } from '../git/run.ts';
import { withPrivateIndex } from '../git/scratch.ts';
import { loadTree } from '../git/worktree.ts';
import { tryOrUndefined } from '../lib/error.ts';

const NOTE_TYPE =
  /\.(md|markdown|txt|rst|org|log(\.\d+)?|out|err|png|jpe?g|gif|webp|mov|mp4|webm|pdf|diff|patch|orig|rej|bak|tmp|sw[op]|har|cpuprofile)$|~$/i;
/** Has no extension, or one that says nothing. */
const NOTE_NAME = /^(notes?|todo|scratch|plan|\.DS_Store|Thumbs\.db)$/i;
/** A word by which a file or folder says that it is not part of the project. */
const SCRATCH_WORD = /(^|[^a-z])(notes?|todo|scratch(pad)?|plans?|debug|screen ?shots?|te?mp|logs?)([^a-z]|$)/i;
/** A name that says so even among project files of its own type, where `debug.log` or `plan.md` may be data. */
const SCRATCH_NAME = /^(notes?|todo|scratch)$/i;
/** Tools find these by their name or place, so nothing needs to mention them. */
const FOUND_BY_TOOLS =
  /(^|\/)((requirements|constraints)[^/]*\.txt|CMakeLists\.txt|test[^/]*\.(txt|rst))$|(^|\/)(requirements|patches|\.changeset|testdata|golden|_*fixtures?_*|[^/]*snapshots_*)\//i;
const PROSE = /\.(md|markdown|rst|org)$/i;
/** What comes before a path that a page loads: a Markdown link, an HTML attribute, a reST directive or an include. */
const LINK_START = /\]\(<?|\]: +|\b(?:src|href)=["']?|:: +|(?:<<<|--8<--|include:?) +["']?/;
/** Comments do not load a file, and neither do ignore lists and our own records. */
const COMMENT = /^\s*(\/\/|#|\/?\*+|--)\s/;
const LISTS_NAMES = /(^|\/)\.[a-z]*ignore$|^\.gates\/.*\//;

export const looksLikeNote = (path: string): boolean =>
  (NOTE_TYPE.test(path) || NOTE_NAME.test(posix.basename(path))) && !FOUND_BY_TOOLS.test(path);

/** Whether all these untracked files look like notes, and neither the tracked files nor the commands refer to one. */
export function areStrayFiles(repo: Repo, untracked: readonly string[], commands: readonly string[]): boolean {
  if (!untracked.every(looksLikeNote)) return false;
  const names = untracked.map((path) => posix.basename(path));
  const tracked = describeTrackedFiles(repo);
  if (untracked.some((path) => tracked.linkTargets.includes(path))) return false;
  const unlabelled = untracked.filter((path) =>
    tracked.hasSameType(path) ? !SCRATCH_NAME.test(posix.parse(path).name) : !SCRATCH_WORD.test(path),
  );
  // Code may add the extension itself, or read every file in a folder.
  const stems = unlabelled.map((path) => posix.parse(path).name);
  // A folder that holds only other types of file, as a source folder does, is not read for this one.
  const folders = unlabelled
    .filter((path) => path.includes('/') && (tracked.hasSameType(path) || !tracked.folders.has(posix.dirname(path))))
    .map((path) => posix.basename(posix.dirname(path)));

  const input = [...new Set([...names, ...stems.flatMap(quoted), ...folders])].join('\n');
  const grep = ['grep', '-I', '-F', '-z', '--no-color', '--no-line-number', '--no-column', '-f', '-'];
  const { status, stdout } = runGit(repo, grep, { input });
  if (status > 1) return false;

  // `> debug.log` and `tee debug.log` write the file, but `<file>logo.png</file>` and `=> logo.png` name it.
  const notWritten = `(?<!(?:(?<![=-])>|\\btee(?: -a)?) *(?:[\\w./-]*/)?)`;
  const byName = `(?<![\\w.-])(?:${notWritten}${anyOf(names)}(?![\\w-])|${anyOf(names)}\\s*</)`;
  const inCode = new RegExp(`${byName}|['"\`]${anyOf(stems)}['"\`]|['"\`/ ]${anyOf(folders)}(?:['"\`/]|$)`);
  const inProse = new RegExp(`(?:${LINK_START.source})(?:[^()\\s]*/)?${anyOf(names)}(?![\\w-])`);
  const isReference = (line: string) => {
    const [path = '', text = ''] = line.split('\0');
    if (PROSE.test(path)) return inProse.test(text);
    return !LISTS_NAMES.test(path) && !COMMENT.test(text) && inCode.test(text);
  };
  return !commands.some((command) => inCode.test(command)) && !stdout.toString().split('\n').some(isReference);
}

/** The working tree's snapshot less its stray files. */
export async function withoutStrayFiles(repo: Repo, snapshot: string, { checks }: Pick<Config, 'checks' | 'isolate'>) {
  const commands = Object.values(checks).map(({ run }) => run);
  const notes = gitFields(repo, ['ls-files', '-z', '--others', '--exclude-standard']).filter(looksLikeNote);
  if (notes.length === 0) return snapshot;
  return withPrivateIndex(repo, (indexed) => {
    loadTree(indexed, snapshot);
    git(indexed, ['update-index', '--force-remove', '-z', '--stdin'], { input: `${notes.join('\0')}\0` });
    return areStrayFiles(indexed, notes, commands) ? git(indexed, ['write-tree']) : snapshot;
  });
}

function describeTrackedFiles(repo: Repo) {
  const entries = gitFields(repo, ['ls-files', '-z', '--stage']);
  const pathOf = (entry: string) => entry.slice(entry.indexOf('\t') + 1);
  const typeOf = (path: string) => `${posix.dirname(path)}/${posix.extname(path)}`;
  const types = new Set(entries.map(pathOf).map(typeOf));
  const links = entries.filter((entry) => entry.startsWith('120000')).map(pathOf);
  return {
    folders: new Set(entries.map(pathOf).map(posix.dirname)),
    /** Whether the file lies in a subfolder that has tracked files with its extension. */
    hasSameType: (path: string) => path.includes('/') && types.has(typeOf(path)),
    /** `git grep` does not search symbolic links. */
    linkTargets: links.flatMap(
      (link) => tryOrUndefined(() => posix.join(posix.dirname(link), readlinkSync(join(repo.root, link)))) ?? [],
    ),
  };
}

const quoted = (word: string): string[] => ["'", '"', '`'].map((quote) => quote + word + quote);

/** A regular expression that matches any of the words, and nothing where there are none. */
export function anyOf(words: readonly string[]): string {
  const escaped = [...new Set(words)].map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  return `(?:${escaped.join('|') || '(?!)'})`;
}
