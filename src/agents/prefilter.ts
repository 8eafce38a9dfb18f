// Quick tests of whether a tool call may concern a gate. When unsure, they say yes.
// Parsing every command, or validating the config, would make each of an agent's tool calls noticeably slower.
import { readFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { CONFIG_PATH } from '../config/paths.ts';
import type { ToolUse } from '../vendors/vendor.ts';
import { gatedRoot } from './worktree.ts';

/** Every bypass and every patch matches all of one row, once quotes are taken out. */
const SIGNS = [
  [/no-veri|husky|hookspath|hook\.install|include\.path|-section|\.gates|\.git\b|apply_?patch/i],
  [/commit/, /[\s=$]-[a-zA-Z]{0,20}n/],
  [/gates/i, /approv|waive|uninstall|agent|\.target|\.upstream/],
];
/** Any other word after `git` may be an alias for a push. */
const MAY_PUSH =
  /\b(gh|glab|hub|jj)\b|\bgit\b.*\bpush\b|\bgit(\.exe)?\s+(?!\s|(status|diff|log|show|add|commit|branch|checkout|switch|restore|stash|fetch|pull|merge|rebase|reset|rm|mv|grep|blame|rev-parse|ls-files|gates)(\s|$))/s;
const READER = /\b(cat|head|tail|sed|awk|bat|less|more|nl)\b/;

export function mayConcernGates(tool: ToolUse | undefined, cwd: string): boolean {
  if (tool?.kind === 'shell') {
    const text = tool.isPowerShell ? tool.command.replaceAll('\\', '/') : tool.command;
    return isWorthParsing(text, resolve(cwd, tool.folder ?? ''));
  }
  return tool?.kind === 'read' ? tool.paths.some((path) => mayBeAdr(resolve(cwd, path))) : tool !== undefined;
}

const withoutQuotes = (command: string) => command.replace(/\\\n|["'\\]/g, '');

export const mayPush = (command: string): boolean => MAY_PUSH.test(withoutQuotes(command));

function isWorthParsing(command: string, cwd: string): boolean {
  const bare = withoutQuotes(command);
  if (mayPush(command)) return true;
  if (SIGNS.some((row) => row.every((sign) => sign.test(bare))) || /[/\\]\.(git|gates|husky)\b/.test(cwd)) return true;
  if (!READER.test(bare)) return false;
  const text = `${cwd}/ ${bare}`.normalize('NFC');
  const root = gatedRoot(cwd);
  const folders = root === undefined ? undefined : adrFolders(root);
  return !folders || text.includes('*/') || folders.some((folder) => text.includes(basename(folder)));
}

/** `file` may be a shell pattern. */
export function mayBeAdr(file: string): boolean {
  const root = /\.(mdx?|markdown)$|\*$/i.test(file) && gatedRoot(file);
  if (!root) return false;
  const [start = ''] = file.normalize('NFC').split(/[*?[{]/);
  return adrFolders(root)?.some((folder) => start.startsWith(folder) || folder.startsWith(start)) ?? true;
}

/** Undefined where the config is not plain JSON. */
function adrFolders(root: string): string[] | undefined {
  try {
    const dirs: string[] = JSON.parse(readFileSync(join(root, CONFIG_PATH), 'utf8')).adr?.dirs ?? ['docs/adr'];
    return dirs.map((dir) => resolve(root, dir.trim().replaceAll('\\', '/')).normalize('NFC'));
  } catch {
    return undefined;
  }
}
