// Runs before every tool call: no git, and no library unless a command needs parsing.
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { CONFIG_PATH } from '../config/paths.ts';
import { callsIn } from './command/calls.ts';
import { type FileRead, filesRead } from './command/files.ts';
import { type FileChange, filesPatched } from './command/patch.ts';
import { asText, type HookInput } from './input.ts';
import { byWrite, type WayRound, waysRound } from './ways-round.ts';
import { gatedRoot } from './worktree.ts';

/** What a tool call does that a gate may care about. */
export interface ToolCall {
  ways: WayRound[];
  reads: FileRead[];
  changes: FileChange[];
}

const NOTHING: ToolCall = { ways: [], reads: [], changes: [] };

/** Every way round, patch and read of a record holds one of these, once quotes are taken out. */
const WORTH_PARSING =
  /no-veri|commit|husky|hookspath|-section|gates|approvals|apply_?patch|\.(mdx?|markdown)\b|\b(cat|head|tail|sed|awk|bat|less|more) [^|;&]{0,200}\*/i;

export function readToolCall({ toolName, toolInput, cwd }: HookInput): ToolCall {
  const command = asText(toolInput.command) ?? '';
  if (toolName === 'Bash' || toolName === 'PowerShell') return readCommand(command, cwd);
  if (toolName === 'apply_patch') return changing(filesPatched(command, cwd), command);
  const path = asText(toolInput.file_path) ?? asText(toolInput.notebook_path);
  if (!path) return NOTHING;
  const file = resolve(cwd, path);
  if (toolName === 'Read')
    return { ...NOTHING, reads: [{ file, isWhole: !toolInput.limit && !toolInput.offset }].filter(mayReadAdr) };
  if (!['Edit', 'MultiEdit', 'Write', 'NotebookEdit'].includes(toolName ?? '')) return NOTHING;
  return changing([{ file, deletes: false }], JSON.stringify(toolInput));
}

function changing(changes: FileChange[], text: string): ToolCall {
  return {
    ways: changes.flatMap(({ file, deletes }) => byWrite({ file, removes: deletes }, text)),
    reads: [],
    changes,
  };
}

function readCommand(command: string, cwd: string): ToolCall {
  if (!WORTH_PARSING.test(command.replace(/\\\n|["'\\]/g, '')) && !/[/\\]\.(git|gates|husky)\b/.test(cwd))
    return NOTHING;
  const calls = callsIn(command, cwd);
  const patches = calls
    .filter(({ program }) => program === 'apply_patch' || program === 'applypatch')
    .flatMap((call) => filesPatched(call.stdin ?? call.args.join('\n'), call.cwd ?? cwd));
  const { ways, changes } = changing(patches, command);
  return { ways: [...calls.flatMap(waysRound), ...ways], reads: calls.flatMap(filesRead).filter(mayReadAdr), changes };
}

/** A first look, which errs towards yes: reading the config in full would double the time of every other read. */
function mayReadAdr({ file }: FileRead): boolean {
  const root = /\.(mdx?|markdown)$|\*$/i.test(file) && gatedRoot(file);
  if (!root) return false;
  const [start = ''] = file.normalize('NFC').split(/[*?[{]/);
  try {
    const dirs: string[] = JSON.parse(readFileSync(join(root, CONFIG_PATH), 'utf8')).adr?.dirs ?? ['docs/adr'];
    return dirs
      .map((dir) => resolve(root, dir.trim().replaceAll('\\', '/')).normalize('NFC'))
      .some((folder) => start.startsWith(folder) || folder.startsWith(start));
  } catch {
    return true;
  }
}
