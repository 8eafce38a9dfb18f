// The groups in which a person sees what is waiting, riskiest first.
import { basename } from 'node:path/posix';
import { LOCK_FILES, MANIFESTS } from '../config/paths.ts';
import type { FindingCode } from '../findings/finding.ts';
import type { Change } from '../git/diff.ts';
import { SUBMODULE_MODE } from '../lib/file-modes.ts';
import { isTestContent } from '../lib/test-paths.ts';
import { isVendorPath } from '../vendors/index.ts';

export const GROUP_TITLES = {
  plan: 'Plan',
  suggested: 'Suggested by the plan',
  protected: 'Protected files',
  forbidden: 'Listed as not to change',
  guard: 'Disabled or changed tests',
  deleted: 'Deletions',
  automation: 'CI and agent instructions',
  dependencies: 'Dependencies',
  source: 'Source',
  tests: 'Tests',
  docs: 'Docs',
  generated: 'Generated',
  untracked: 'Untracked files',
};

export type Group = keyof typeof GROUP_TITLES;

export const GROUPS = Object.keys(GROUP_TITLES) as Group[];

const CI = /^\.(github\/(workflows|actions)|gitlab|circleci|buildkite)\/|(^|\/)(Jenkinsfile|CODEOWNERS)$/;
const CI_FILE = /^(\.gitlab-ci|\.travis|azure-pipelines|bitbucket-pipelines|\.pre-commit-config)\.ya?ml$/;
/** For agents and files that the vendor table does not have. */
const AGENT_FOLDER = /(^|\/)\.(agents|windsurf|kiro|github\/(instructions|prompts|agents))\//;
const AGENT_FILE = /^((AGENTS|CLAUDE|GEMINI|SKILL|copilot-instructions)(\.\w+)?\.md|\.\w+rules|\.mcp\.json)$/i;
const DEPENDENCY_FILE =
  /^(pnpm-workspace\.yaml|\.npmrc|\.yarnrc(\.yml)?|requirements.*\.txt|pom\.xml|build\.gradle(\.kts)?|.+\.csproj|\.gitmodules)$/;
const PROSE = /\.(md|markdown|rst|adoc)$|^(README|LICEN[CS]E|CHANGELOG|NOTICE|AUTHORS)(\.txt)?$/i;
const GENERATED = /(^|\/)(dist|generated|__generated__)\/|\.(min\.(js|css)|map|pb\.go)$|[._]generated\.\w+$|_pb2\.py$/;

export function groupOf({ path, kind, newMode }: Change, code: FindingCode): Group {
  const name = basename(path);
  if (code === 'scope/protected') return 'protected';
  if (code === 'scope/forbidden') return 'forbidden';
  if (kind === 'delete' || kind === 'type') return 'deleted';
  const isForAgents = isVendorPath(path) || AGENT_FOLDER.test(path) || AGENT_FILE.test(name);
  if (CI.test(path) || CI_FILE.test(name) || isForAgents) return 'automation';
  const isDependency = MANIFESTS.has(name) || LOCK_FILES.has(name) || DEPENDENCY_FILE.test(name);
  if (isDependency || newMode === SUBMODULE_MODE) return 'dependencies';
  if (isTestContent(path)) return 'tests';
  if (PROSE.test(name)) return 'docs';
  return GENERATED.test(path) ? 'generated' : 'source';
}
