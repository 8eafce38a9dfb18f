// Works out what a tool call would do that a gate cares about.
// It is a bundle of its own, loaded for calls that pass the prefilter. It starts no git, so a denial is quick.
import { resolve } from 'node:path';
import type { ToolUse } from '../vendors/vendor.ts';
import { type Bypass, bypassesIn, bypassesOfWrite } from './bypass-detection.ts';
import { type EditedFile, type FileRead, filesPatched, filesRead } from './command-files.ts';
import { type Call, callsIn } from './command-line.ts';
import { powerShellAsBash } from './powershell.ts';
import { mayBeAdr, mayPush } from './prefilter.ts';

export { BYPASS_MESSAGES, isApprovalStep } from './bypass-detection.ts';

export interface ToolCall {
  bypasses: Bypass[];
  /** Files that may be ADRs. */
  reads: FileRead[];
  changes: EditedFile[];
  /** Those of `changes` that rewrite a git hook, which is a bypass unless the approved plan lists it. */
  hookEdits: EditedFile[];
  /** All the calls of a command line that may push. */
  pushLine: Call[];
}

const NOTHING: ToolCall = { bypasses: [], reads: [], changes: [], hookEdits: [], pushLine: [] };

/** With `mayLackHooks`, any command may push, through a script. */
export function readToolCall(tool: ToolUse | undefined, cwd: string, mayLackHooks = false): ToolCall {
  switch (tool?.kind) {
    case 'shell': {
      const command = tool.isPowerShell ? powerShellAsBash(tool.command) : tool.command;
      return readCommand(command, resolve(cwd, tool.folder ?? ''), mayLackHooks);
    }
    case 'patch':
      return readChanges(filesPatched(tool.patch, cwd), tool.patch);
    case 'write':
      return readChanges([{ file: resolve(cwd, tool.path), deletes: Boolean(tool.deletes) }], tool.text);
    case 'read': {
      const files = tool.paths.map((path) => resolve(cwd, path)).filter(mayBeAdr);
      return { ...NOTHING, reads: files.map((file) => ({ file, isWhole: tool.isWhole })) };
    }
    case undefined:
      return NOTHING;
  }
}

function readChanges(changes: EditedFile[], text: string): ToolCall {
  const bypassesOf = ({ file, deletes }: EditedFile) =>
    bypassesOfWrite({ file, action: deletes ? 'remove' : 'write' }, text);
  return {
    bypasses: changes.flatMap(bypassesOf).filter((bypass) => bypass !== 'hookRewrite'),
    reads: [],
    pushLine: [],
    changes,
    hookEdits: changes.filter((change) => bypassesOf(change).includes('hookRewrite')),
  };
}

function readCommand(command: string, cwd: string, mayLackHooks: boolean): ToolCall {
  const calls = callsIn(command, cwd);
  const patched = calls
    .filter(({ program }) => program === 'apply_patch' || program === 'applypatch')
    .flatMap((call) => filesPatched(call.stdin ?? call.args.join('\n'), call.cwd ?? cwd));
  const patch = readChanges(patched, command);
  return {
    ...patch,
    bypasses: [...calls.flatMap(bypassesIn), ...patch.bypasses],
    pushLine: mayLackHooks || mayPush(command) ? calls : [],
    reads: calls.flatMap(filesRead).filter(({ file }) => mayBeAdr(file)),
  };
}
