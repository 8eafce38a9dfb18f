// Reads a path from the start of a text: plain, in backticks, as a link or as a JSON string.
import { once } from '../lib/grouping.ts';
import { pathOfLink } from '../output/markdown.ts';

/** A path as the plan spells it. */
export interface WrittenPath {
  path: string;
  /** `quoted` is a JSON string: exact, whatever it holds. */
  form: 'plain' | 'code' | 'link' | 'quoted';
  /** A link's text, where that is a path too. */
  label?: string;
  /** Whether the plan named lines or a symbol in the file. */
  partial?: boolean;
  /** The names after `#`. */
  definitions?: string[];
}

/** Whether the repo has this file or folder. With a trailing `/`, only a folder counts. */
export type Exists = (path: string) => boolean;

interface PathHints {
  /** An `add:`, `modify:` or `delete:` came before, so a path is expected. */
  afterVerb: boolean;
  exists: Exists;
}

export type Taken = { written: WrittenPath; rest: string };

const QUOTED = /^"(?:[^"\\\p{Cc}]|\\["\\/bfnrt]|\\u[\da-f]{4}){1,8000}"/iu;
const CODE = /^[*_]?(?:``(.{1,4096}?)``|`([^`]+)`|「([^」]{1,4096})」|“([^”]{1,4096})”|'([^']{1,4096})')[*_]?/;
const LINK = /^\[((?:[^[\]]|\[[^[\]]{0,99}\]){1,500})\]\(((?:[^()]|\([^()]{0,99}\)){1,2000})\)/;
const LINK_IN_CODE = new RegExp(`^\`${LINK.source.slice(1)}\``);
const EXTENSION = /\.(?:[a-z][\w-]{0,15}|7z|[1-9])$/i;
const LOCATION = /(?::~?L?\d[\d,\sL:~–+-]{0,99}|#L\d[\dL-]{0,20}|(?<=\.\w{1,8})(?:::?|#)[a-z_][\w.:()]{0,99})$/i;
// Japanese prose may follow a name with no space, so hiragana can be part of one only inside braces.
const WORD = '(?:top-level|(?:(?![ぁ-ん])[\\p{L}\\p{M}\\p{N}_$])+)';
const NAME = `#?${WORD}(?:(?:\\.#?|::|#)${WORD})*[?!=]?(?:\\(\\))?`;
/** `#total` or `#{Bill.total, label}` after a file's name, but not `#L12`. */
const namesPattern = once(
  () =>
    new RegExp(
      `(?<=\\.[A-Za-z]\\w{0,7}\`?|")#(?![Ll]?\\d+(?![\\w$]))(?:\\{[^{}/]*[^\\s{}/,][\\s,]*\\}|${NAME}(?:,${NAME})*)(?![\\w/-])`,
      'u',
    ),
);
/** In these, `#install` is a heading. */
const HAS_ANCHORS = /\.(?:mdx?|markdown|rst|adoc|html?)$/i;
const MAX_NAMED_LENGTH = 5000;
/** The marks that may stand between a path's names and the rest of the line, such as a backtick. */
const MAX_CLOSERS = 3;
const END_OF_PLAIN_PATH = new RegExp(
  [
    /\s[-–+&/#]+\s|[—―→⇒：，、。；;`]|->|=>|<br|:(?:\s|$)|\u3000(?!\S{0,99}\.[a-z])/,
    /,(?:\s|$)(?![^{}]{0,200}\})/,
    // A bracket starts a remark, except in `notes (old).md`.
    /(?:\s[([]|[（【])(?![^()（）]{0,40}[)）][^\s()（）]{0,40}\.[a-z])/,
    /(?<=\.[a-z]\w{0,9}(?::\d[\d-]{0,12})?)(?:[\s(（ぁ-ん]|,(?!\d|[^{}]{0,200}\}))|(?<=[/*])\s/,
  ]
    .map((part) => part.source)
    .join('|'),
  'i',
);
const PROSE_OR_COMMAND =
  /(?:^|\s)(?:an?|the|and|or|in|to|of|for|from|with|see|all|like|run|npm|npx|pnpm|yarn|node|python3?|pytest|go|cargo|sh|bash|git|jest|vitest|mocha|rspec|ruby|php|phpunit|deno|bun|tsx|tsc|make|mix|uv)\s|\s[/-]\S/i;
const WELL_KNOWN_NAME =
  /(?:^|\/)(?:(?:Make|Docker|Container|Just|Gem|Rake|Proc|Pip|Brew|Caddy|Jenkins)file|LICEN[CS]E|CODEOWNERS)$/;

export const isFileName = (path: string): boolean => EXTENSION.test(path) || WELL_KNOWN_NAME.test(path);

/** The path that the text starts with, and what follows it. */
export function takePath(text: string, hints: PathHints): Taken | undefined {
  const whole = takeWholePath(text, hints);
  const names = text.includes('#') ? namesPattern().exec(text.slice(0, MAX_NAMED_LENGTH)) : null;
  if (!names || (whole?.written.form === 'quoted' && names.index < text.length - whole.rest.length)) return whole;

  const withoutNames = text.slice(0, names.index) + text.slice(names.index + names[0].length);
  const taken = takeWholePath(withoutNames, hints);
  if (!taken) return whole;
  const { path, form } = taken.written;
  const closers = withoutNames.length - taken.rest.length - names.index;
  const endsPath = closers >= 0 && (closers <= MAX_CLOSERS || form === 'link');
  if (!endsPath || HAS_ANCHORS.test(path)) return whole;
  if (form !== 'quoted' && hints.exists(path + names[0])) {
    return { ...taken, written: { path: path + names[0], form: 'quoted' } };
  }
  const definitions = names[0]
    .slice(1)
    .replace(/[{}\s]|\(\)/g, '')
    .split(',')
    .filter(Boolean)
    .map(dotted);
  return { ...taken, written: { ...taken.written, partial: true, definitions: [...new Set(definitions)] } };
}

/** `Bill::total` and `Bill#total` are `Bill.total`. */
export const dotted = (name: string): string => name.replace(/^#/, '').replace(/\.#|::|#/g, '.');

/** What follows a path that names definitions: `#total`, or `#{total,label}`. */
export function namesSuffix(definitions: readonly string[] | undefined): string {
  if (!definitions) return '';
  return /^[\w$.]+$/.test(definitions.join()) ? `#${definitions}` : `#{${definitions}}`;
}

function takeWholePath(text: string, hints: PathHints): Taken | undefined {
  const [quoted] = QUOTED.exec(text) ?? [];
  if (quoted) return { written: { path: JSON.parse(quoted), form: 'quoted' }, rest: text.slice(quoted.length) };
  // Cursor puts backticks around a whole link.
  const link = LINK.exec(text) ?? LINK_IN_CODE.exec(text);
  if (link) return takeLink(link[1] ?? '', link[2] ?? '', text.slice(link[0].length));
  const code = CODE.exec(text);
  if (!code) return takePlain(text, hints);
  const content = code.slice(1).join('').trim();
  const rest = text.slice(code[0].length);
  const [first = ''] = content.split(/\s/, 1);
  // `a.ts (new)` in one pair of backticks.
  const hasRemark = isFileName(first) && !EXTENSION.test(content.slice(first.length));
  return hasRemark
    ? accept(first, 'code', content.slice(first.length) + rest, hints)
    : accept(content, 'code', rest, hints);
}

function takeLink(text: string, destination: string, rest: string): Taken | undefined {
  const label = text.replaceAll('`', '').replaceAll('\\_', '_').replace(LOCATION, '');
  const path = pathOfLink(destination.replace(/^<|>$|#.*| "[^"]*"$/g, ''))
    .replace(/^(?:file:\/\/|mdc:)/, '')
    .replace(LOCATION, '');
  if (!path) return undefined;
  return { written: { path, form: 'link', ...(EXTENSION.test(label) && !/\s/.test(label) && { label }) }, rest };
}

function takePlain(text: string, hints: PathHints): Taken | undefined {
  const end = text.search(END_OF_PLAIN_PATH);
  const head = (end < 0 ? text : text.slice(0, end)).trimEnd();
  // Only the repo can tell `docs/a - b.md` from a path with a reason, or `Makefile gets a target` from prose.
  const [longest = ''] = text.slice(0, 300).split(' — ', 1);
  const [shortest = ''] = head.split(/\s/, 1);
  const isLonger = longest.length > head.length && EXTENSION.test(longest) && hints.exists(longest);
  // In "old `a.ts`", the first word is not a file name.
  if (/^\w+$/.test(head) && /^\s*[`[]/.test(text.slice(head.length)) && !WELL_KNOWN_NAME.test(head)) return undefined;
  const take = (path: string) => accept(path, 'plain', text.slice(path.length), hints);
  return take(isLonger ? longest : head) ?? (WELL_KNOWN_NAME.test(shortest) ? take(shortest) : undefined);
}

function accept(spelled: string, form: 'plain' | 'code', rest: string, hints: PathHints): Taken | undefined {
  const bare = form === 'code' ? spelled : withoutMarkup(spelled);
  const path = bare.replace(LOCATION, '');
  if (!looksLikePath(path.replaceAll('\\', '/'), form, hints)) return undefined;
  return { written: { path, form, partial: path !== bare }, rest };
}

/** Writers end a line with a full stop or put a path in italics, and editors escape underscores and brackets. */
function withoutMarkup(spelled: string): string {
  const path = spelled.replace(/(?<=\w)\.$/, '').replace(/^([*_])([^*/]+\/[^*]{0,300}\.\w{1,9})\1$/, '$2');
  const isWindowsPath = !path.includes('/') && !path.startsWith('\\');
  return isWindowsPath ? path : path.replace(/\\([_*[\]])/g, '$1');
}

/** `docs/my notes.md` and `Release Notes.md` are paths; `update src/a.ts` and `pytest a.py` are not. */
function isSpacedPath(path: string, exists: Exists): boolean {
  if (/^[^\s/]+(?:\/[^\s/]+)*\/[^/]*$/.test(path)) return true;
  const [firstFolder = ''] = path.includes('/') ? path.split('/', 1) : [];
  const [, second, third] = firstFolder.split(/\s/, 3);
  return !PROSE_OR_COMMAND.test(path) && !third && !(second && exists(second));
}

function looksLikePath(path: string, form: 'plain' | 'code', { afterVerb, exists }: PathHints): boolean {
  if (/^(?:|~~.*|e\.g|i\.e|n\/a|none|nothing|tbd|\.+|.*\(\))$/i.test(path)) return false;
  const isNamed = isFileName(path) || /[/*]$|\.\{[^{}]*\}$|^<[^<>]*>$/.test(path);
  const words = path.replace(/,\s/g, ',').split(/\s/, 9);
  if (words.length > 1) {
    const startsLikePath = afterVerb || form === 'code' || words[0]?.includes('/');
    if (!isNamed || words.length > 8) return false;
    return (Boolean(startsLikePath) && isSpacedPath(path, exists)) || exists(path);
  }
  if (isNamed || /^\{[^{}]*,/.test(path)) return true;
  if (path.includes('/') && (afterVerb || /[{*]/.test(path))) return true;
  // With no verb, `api/users` may be a route or a package, unless it starts with a folder of the repo.
  if (form === 'code' && path.includes('/') && (path.startsWith('/') || exists(path.split('/', 1)[0] ?? '')))
    return true;
  if (afterVerb && /^[\w.+-]+$/.test(path)) return !/^(?:tests?|docs)$/i.test(path) || exists(path);
  // A lone word such as `docs` is more often a title than a folder.
  return (form === 'code' || /[A-Z]{2}|\//.test(path)) && exists(path);
}
