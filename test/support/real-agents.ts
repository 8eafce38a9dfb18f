// Runs the real Gemini CLI and Claude Code against a scripted model on loopback.
import { join } from 'node:path';
import { npmTools } from './registry.ts';
import { tempFolder, writeFiles } from './sandbox.ts';
import { converse, type Turn } from './scripted-model.ts';

const API_KEY = 'unused';

export const agentPrograms = () => join(npmTools('@github/copilot@1.0.102', '@google/gemini-cli@0.72.0'), '.bin');

export function gemini(repo, turns: Turn[]) {
  const home = tempFolder('gemini');
  const settings = {
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
    privacy: { usageStatisticsEnabled: false },
    telemetry: { enabled: false },
    security: { auth: { selectedType: 'gemini-api-key' } },
    tools: { useRipgrep: false },
  };
  writeFiles(home, { '.gemini/settings.json': JSON.stringify(settings) });
  return converse(turns, (url) => ({
    program: join(agentPrograms(), 'gemini'),
    args: ['-p', 'Widen the board.', '--yolo', '--model', 'scripted'],
    cwd: repo.root,
    env: {
      GEMINI_CLI_HOME: home,
      GEMINI_CLI_TRUST_WORKSPACE: 'true',
      GEMINI_API_KEY: 'unused',
      GOOGLE_GEMINI_BASE_URL: url,
    },
  }));
}

export function claudeCode(repo, turns: Turn[], args: string[], dialogue?) {
  const program = join(npmTools('@anthropic-ai/claude-code@2.1.358'), '.bin/claude');
  const home = tempFolder('claude');
  const state = {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: [API_KEY], rejected: [] },
    projects: { [repo.root]: { hasTrustDialogAccepted: true } },
  };
  writeFiles(home, { '.claude.json': JSON.stringify(state) });
  return converse([...turns, { say: 'Finished.' }], (url) => ({
    program: 'sh',
    args: ['-c', `${dialogue ? 'stty cols 80 rows 120; ' : ''}exec "$@"`, 'sh', program, 'Round the tax.', ...args],
    cwd: repo.root,
    dialogue,
    env: {
      CLAUDE_CONFIG_DIR: home,
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: API_KEY,
      // No telemetry, error reports, update or plugin download.
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: '1',
      DISABLE_AUTOUPDATER: '1',
    },
  }));
}
