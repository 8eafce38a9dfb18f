import * as assert from 'uvu/assert';
import { assertMentions } from '../../test/support/assert.ts';
import type { Result } from '../../test/support/sandbox.ts';
import { adrFiles, adrPath, sourceFiles } from '../content.ts';
import { type Figure, ratio } from '../figure.ts';
import { bareNode, type Contender, race } from '../measure.ts';
import { gatedProject } from '../project.ts';

const SETTINGS = { claude: '.claude/settings.json', codex: '.codex/hooks.json' };

export function agent(): Figure[] {
  const repo = gatedProject({ ...adrFiles(), ...sourceFiles(1) }, { flags: ['--agent', 'claude,codex'] });
  const [source] = Object.keys(sourceFiles(1));
  repo.approve(`- modify: ${source}`);

  let sessions = 0;
  const call = (vendor: keyof typeof SETTINGS, tool: string, fields: object, answer?: string): Contender => {
    const { command } = JSON.parse(repo.read(SETTINGS[vendor])).hooks.PreToolUse[0].hooks[0];
    const event = { cwd: repo.root, hook_event_name: 'PreToolUse', tool_name: tool, tool_input: fields };
    // A notice is given once a session.
    const input = () => JSON.stringify({ ...event, session_id: `session-${sessions++}` });
    return {
      run: () => repo.run('sh', ['-c', command], { env: { CLAUDE_PROJECT_DIR: repo.root }, input: input() }),
      confirm: (result: Result) => (answer ? assertMentions(result, answer) : assert.is(result.output, '')),
    };
  };

  const ms = race(
    {
      bareNode,
      command: call('claude', 'Bash', { command: 'npm test' }),
      read: call('claude', 'Read', { file_path: repo.path(source) }),
      codex: call('codex', 'Bash', { command: 'npm test' }),
      refused: call('claude', 'Bash', { command: 'git push --no-verify' }, '"deny"'),
      edit: call('claude', 'Edit', { file_path: repo.path(source) }),
      adr: call('claude', 'Read', { file_path: repo.path(adrPath(9)) }, 'ADR-0010'),
    },
    41,
  );
  return [
    ratio('Claude Code runs npm test, to node -e 0', ms.command, ms.bareNode, { must: 1.5 }),
    ratio('it reads a source file', ms.read, ms.bareNode, { must: 1.5 }),
    ratio('Codex runs npm test', ms.codex, ms.bareNode, { must: 1.5 }),
    ratio('git push --no-verify is refused', ms.refused, ms.bareNode),
    ratio('an edit to a planned file', ms.edit, ms.bareNode),
    ratio('a read of a superseded ADR', ms.adr, ms.bareNode),
  ];
}
