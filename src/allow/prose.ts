// The kinds `docs` and `changelog`, and an approved plan's own file: text that people read, and that nothing runs or obeys.
import { basename, dirname, join } from 'node:path/posix';
import { diffArrays } from 'diff';
import type { Change } from '../git/diff.ts';
import { library } from '../lib/library.ts';
import { isInstalled, testRoleOf } from '../lib/test-paths.ts';
import { count } from '../lib/text.ts';
import { isVendorPath, VENDORS } from '../vendors/index.ts';
import { type Edit, linesOf } from './edit.ts';

const MARKUP = /\.(md|markdown|mdx|rst|adoc|asciidoc)$/i;
const FRONT_PAGE =
  /(^|\/)(readme|contributing|code_of_conduct|support|security)([._-][a-z]{2}([-_][a-z]+)?)?(\.(md|markdown|rst|adoc|txt))?$/i;
const DOCS_FOLDER = /(^|\/)(docs?|documentation|guides?|manual|wiki)\//i;
/** A program may load any file beside its source, as a prompt or a template. */
const SOURCE_FOLDER = /(^|\/)(src|lib|app|internal|pkg|templates?|resources|assets|commands|rules|agents?|scripts)\//i;
const LEGAL = /(^|\/)(licen[sc]es?|copying|notice|patents)([-._/]|$)/i;
const TEXT_FOR_TOOLS = /(requirements|constraints|cmakelists|robots|llms|wordlist)[^/]*\.txt$|(^|\/)requirements\//i;

const CHANGELOG = /(^|\/)(change-?log|release[-_]?notes)([._-][\w-]+)?\.(md|markdown|mdx|rst|adoc|txt)$/i;
const CHANGELOG_IN_CAPITALS =
  /(^|\/)(CHANGELOG|ChangeLog|CHANGES|HISTORY|History|NEWS|RELEASES)(\.(md|rst|adoc|txt))?$/;
const CHANGESET =
  /(^|\/)(\.changeset\/(?!README)[^/]+\.md|(changelog\.d|newsfragments)\/[^/_.][^/]*\.(md|rst|txt|feature|bugfix|doc|removal|misc))$/;

/** These also cover the agents that are not in the vendor table. */
const INSTRUCTION_NAME =
  /(^|\/)(agents?|claude|gemini|qwen|warp|crush|codex|copilot|skill|conventions|constitution)(\.[\w-]+)*\.\w+$|(^|[/._-])(prompts?|instructions|chatmode)\.\w+$|\.agent\.md$/i;
const INSTRUCTION_FOLDER =
  /(^|\/)(prompts?|skills|subagents|memory-bank|\.\w+rules|\.[\w-]+\/(.*\/)?(rules[\w-]*|commands|agents|instructions|steering|workflows|memory|output-styles|microagents|chatmodes))\/|(^|\/)\.[\w-]+\/(.*\/)?guidelines\.md$/i;
const INSTRUCTION_FRONT_MATTER =
  /^---\n(?:(?!---).*\n)*?(alwaysApply|applyTo|allowed-tools|argument-hint|globs|inclusion|tools):/;

/** The files in which agents look for imports, as in `@docs/style.md`. */
export const INSTRUCTION_FILES = [...new Set(Object.values(VENDORS).flatMap(({ instructions }) => instructions))];

const isInstruction = (path: string) =>
  isVendorPath(path) || INSTRUCTION_NAME.test(path) || INSTRUCTION_FOLDER.test(path);

/** Hidden folders belong to tools, and each new agent brings one of its own. */
const isHidden = (path: string) => /(^|\/)\./.test(path);

const isForPeople = (path: string) => !isInstruction(path) && !isInstalled(path) && !testRoleOf(path);

export function isChangelog(path: string): boolean {
  if (CHANGESET.test(path)) return isForPeople(path) && !isHidden(path.replace('.changeset/', ''));
  return (CHANGELOG.test(path) || CHANGELOG_IN_CAPITALS.test(path)) && isForPeople(path) && !isHidden(path);
}

export function isDocument(path: string): boolean {
  if (FRONT_PAGE.test(path) && (/\.\w+$/.test(path) || basename(path) === 'README')) {
    return !isInstruction(path) && !isInstalled(path) && !isHidden(path.replace(/^\.github\/(?=[^/]+$)/, ''));
  }
  if (!isForPeople(path) || isHidden(path) || LEGAL.test(path) || isChangelog(path)) return false;
  if (DOCS_FOLDER.test(path)) return MARKUP.test(path) || (path.endsWith('.txt') && !TEXT_FOR_TOOLS.test(path));
  return MARKUP.test(path) && !SOURCE_FOLDER.test(path);
}

/** The files that agents' instructions import. A link's content is its target, so that counts too. */
export function importedByAgents(files: readonly { path: string; text: string }[]): Set<string> {
  return new Set(
    files.flatMap(({ path, text }) =>
      [...text.matchAll(/(?<!\S)@(\S*\w)|^(\S+)$/g)].map(([, imported, linked]) =>
        join(dirname(path), imported ?? linked ?? ''),
      ),
    ),
  );
}

/** Why `docs` does not cover a change, or undefined if it does. */
export function refuseProse({ path, kind, before, after, isBinary }: Edit): string | undefined {
  if (kind === 'delete' || (before.trim() && !after.trim())) return 'a deletion';
  if (isBinary) return 'a file that is not UTF-8 text';
  if ([before, after].some((text) => INSTRUCTION_FRONT_MATTER.test(text))) return 'instructions for agents';
  const known = new Set(codeIn(path, before));
  return codeIn(path, after).every((code) => known.has(code)) ? undefined : 'code or hidden characters';
}

export function refuseChangelog(edit: Edit, changes: readonly Change[]): string | undefined {
  if (!CHANGESET.test(edit.path)) return refuseProse(edit) ?? refuseLostHistory(edit);
  // A release moves the changesets into the changelogs.
  const isRelease = changes.some(({ path, kind }) => kind !== 'delete' && isChangelog(path) && !CHANGESET.test(path));
  return edit.kind === 'delete' && isRelease ? undefined : refuseProse(edit);
}

/** A release renames one heading and one link, and perhaps rewords an entry. */
const MOST_REWORDED_LINES = 3;
const MOST_DIFFERING_LINES = 2000;

/** Lines may be added or moved, and a few reworded where they stand. */
function refuseLostHistory({ before, after }: Edit): string | undefined {
  const oldLines = linesOf(before);
  const newLines = linesOf(after);
  const kept = new Set(newLines);
  const isLost = (line: string) => !kept.has(line);
  const lost = oldLines.filter(isLost).length;
  if (lost === 0) return undefined;
  const parts = diffArrays(oldLines, newLines, { maxEditLength: MOST_DIFFERING_LINES });
  const isReworded = parts?.every(({ removed, value }, index) => {
    const next = parts[index + 1];
    const replacements = next?.added ? next.value.length : 0;
    return !removed || value.filter(isLost).length <= replacements;
  });
  return isReworded && lost <= MOST_REWORDED_LINES ? undefined : `the loss of ${count(lost, 'earlier line')}`;
}

/** Whether the file of an approved plan is new, or only has boxes ticked. */
export function isPlanFileEdit(edit: Edit): boolean {
  const unticked = (text: string) => text.replace(/^([ \t>]*(?:[-*+]|\d+[.)])[ \t]+)\[[ xX~-]\]/gm, '$1[ ]');
  const { path, kind, before, after } = edit;
  // A plan may well be called agent-retries.md, or be in .claude/plans, so only exact names count here.
  const isLoadedByAgents =
    /(^|\/)(agents?|claude|gemini|qwen|skill|copilot-instructions)(\.\w+)?\.md$/i.test(path) ||
    INSTRUCTION_FOLDER.test(path);
  if (!/\.(md|markdown)$/i.test(path) || isLoadedByAgents || refuseProse(edit)) return false;
  return kind === 'add' || unticked(before) === unticked(after);
}

/** What a site generator, a documentation tool or a browser would run. */
const CODE = new RegExp(
  [
    // With no attribute, and in the middle of a line, these are placeholders: `diff <base> <head>`, `run <script>`.
    /(?:^[ \t]*<script\b|<script[\s/])[\s\S]*?(?:<\/script|$(?![\s\S]))|<script>[\s\S]*?<\/script/,
    /<(?:iframe|object|embed|base|meta|form)[\s/][^>]*=[^>]*/,
    /<[a-z][^<>]*[\s/]on[a-z]+\s*=[^>]*|<\?php[\s\S]*?(?:\?>|$(?![\s\S]))|<%[\s\S]*?%>|\{%.*/,
    // Where a link or an attribute has its address. Elsewhere, a sentence has a space after the colon and an address has none.
    /(?:\]\(|\]:|=)\s*["'<]?\s*javascript:.*|[("'<:]\s*javascript:(?![*_"')]*(?:\s|$)).*/,
    /^(?:include|sys2?|eval)::.*|^---js\n[\s\S]*?\n---/,
    /^[ \t]*\.\. +(?:raw|include|literalinclude|ifconfig|plot|ipython|testcode|testsetup|[\w-]*(?:exec|output|run)[\w-]*)::.*(?:\n(?:[ \t].*)?$)*/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gim',
);
/** MDX, which Docusaurus also reads from .md files. With a capital letter, "Import" and "Export" start a sentence. */
const MODULE_CODE =
  /^(?:import\s(?:[^\n]*['"{*])|export\s+(?:const|let|var|default|function|async|class|\{|\*))[^\n]*(?:\n[^\n]+)*/gm;
/** Direction overrides and tag characters show a reader other text than a model gets. */
const HIDDEN_CHARACTERS = /[\u202a-\u202e\u2066-\u2069\u{e0020}-\u{e007f}]+/gu;
const RUNS_ITS_BLOCK = /^\s*\{|\b(mdx-code-block|exec|eval|live)\b/;

/** The pieces of a page that are code. An example in a fence or in backticks is only shown, so it is prose. */
function codeIn(path: string, text: string): string[] {
  const { rest, executed } = path.toLowerCase().endsWith('.rst') ? withoutLiteralBlocks(text) : withoutFences(text);
  const shown = rest
    // Backticks do not quote anything inside a tag or an expression.
    .replace(/<[a-z][^<>\n]*>|\{[^{}\n]*\}|(`+)[^`\n]+\1/gi, (found, ticks) => (ticks ? '' : found));
  const expressions = /\.mdx$/i.test(path) ? bracedParts(shown) : [];
  const written = [CODE, MODULE_CODE].flatMap((pattern) => shown.match(pattern) ?? []);
  return [...executed, ...written, ...expressions, ...(text.match(HIDDEN_CHARACTERS) ?? [])];
}

function withoutFences(text: string): { rest: string; executed: string[] } {
  const executed: string[] = [];
  if (!text.includes('```') && !text.includes('~~~')) return { rest: text, executed };
  const lines = text.split(/\r|\n/);
  const markdown = library('markdown-it').default({ html: true }).disable('code');
  markdown.core.ruler.disable('inline');
  for (const { type, info, content, map } of markdown.parse(text, {})) {
    if (type !== 'fence' || !map) continue;
    if (RUNS_ITS_BLOCK.test(info)) executed.push(`${info}\n${content}`);
    lines.fill('', ...map);
  }
  return { rest: lines.join('\n'), executed };
}

/** In reStructuredText, an example is what is indented below a `code-block` directive or a paragraph that ends in `::`. */
const LITERAL_BLOCK = /^( *)(?:\.\. +(?:code-block|code|sourcecode)::.*|(?!\.\.| ).*::)\n(?:\1[ \t].*\n?|\n)*/gm;

const withoutLiteralBlocks = (text: string) => ({ rest: text.replace(LITERAL_BLOCK, '\n'), executed: [] });

/** In MDX, anything in braces is JavaScript. */
function bracedParts(text: string): string[] {
  const parts: string[] = [];
  let [depth, start] = [0, 0];
  for (const { 0: brace, index } of text.matchAll(/(?<!\\)[{}]/g)) {
    if (brace === '{' && depth++ === 0) start = index;
    else if (brace === '}' && depth > 0 && --depth === 0) parts.push(text.slice(start, index + 1));
  }
  return depth > 0 ? [...parts, text.slice(start)] : parts;
}
