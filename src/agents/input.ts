import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';

type Fields = Record<string, unknown>;

/** What Claude Code and Codex write to a hook's stdin. Every field may be absent, or of another type. */
export interface HookInput {
  sessionId: string;
  /** Set inside a sub-agent. */
  agentId: string | undefined;
  cwd: string;
  /** Why a session starts. */
  source: string | undefined;
  toolName: string | undefined;
  toolInput: Fields;
  toolResponse: Fields;
}

export const asText = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);

const isFields = (value: unknown): value is Fields => typeof value === 'object' && !!value && !Array.isArray(value);

/** Undefined where stdin holds no JSON object. */
export function readInput(): HookInput | undefined {
  let fields: unknown;
  try {
    fields = JSON.parse(readFileSync(0, 'utf8').trimStart());
  } catch {
    return undefined;
  }
  if (!isFields(fields)) return undefined;
  return {
    sessionId: asText(fields.session_id) ?? '',
    agentId: asText(fields.agent_id),
    cwd: resolve(asText(fields.cwd) ?? ''),
    source: asText(fields.source),
    toolName: asText(fields.tool_name),
    toolInput: isFields(fields.tool_input) ? fields.tool_input : {},
    toolResponse: isFields(fields.tool_response) ? fields.tool_response : {},
  };
}
