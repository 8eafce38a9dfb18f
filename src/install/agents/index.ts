// Installs and removes each coding agent's hooks, instructions and skill, and gives doctor's advice about them.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readNotices } from '../../adr/notices.ts';
import { CONFIG_PATH } from '../../config/paths.ts';
import { defaultConfig, readWorkingConfig } from '../../config/read.ts';
import type { Config } from '../../config/schema.ts';
import type { Repo } from '../../git/repo.ts';
import { GatesError, unlessGatesError } from '../../lib/error.ts';
import { type Language, localeLanguage } from '../../lib/locale.ts';
import { readTemplate } from '../../lib/package.ts';
import { HOOK_COMMAND_MARK } from '../../vendors/hook-command.ts';
import { AGENTS, type Agent, VENDORS } from '../../vendors/index.ts';
import type { Fields, Vendor } from '../../vendors/vendor.ts';
import type { FileEdit } from '../edit.ts';
import { markdownlintFooter } from '../exclusions.ts';
import { nodeAt, remove, withDefault } from '../json-text.ts';
import { followLinks, readUserFile, rewrite, textBefore } from '../user-file.ts';
import { instructionsIn, withInstructions, withoutInstructions } from './instructions.ts';
import { disablingSetting, withHooks, withoutHooks } from './settings.ts';

const QUICK_SECONDS = 60;
const ENOUGH_NOTICES = 25;
const MAX_WRONG_PERCENT = 5;

/** The agents whose files or folders the repository has. */
export function detectAgents(repo: Repo): Agent[] {
  return AGENTS.filter((agent) => VENDORS[agent].signs.some((sign) => existsSync(join(repo.root, sign))));
}

/** The agents whose settings hold our hooks. */
export function installedAgents(repo: Repo): Agent[] {
  return AGENTS.filter((agent) => HOOK_COMMAND_MARK.test(readUserFile(repo, VENDORS[agent].settings) ?? ''));
}

export function agentEdits(repo: Repo, agents: readonly Agent[], config: Config, asked?: Language): FileEdit[] {
  const language = asked ?? installedLanguage(repo, agents) ?? localeLanguage();
  return uniqueEdits(
    agents.flatMap((agent) => {
      const instructions = instructionsPath(repo, agent);
      return [
        ...settingsEdit(repo, agent, config),
        ...rewrite(repo, instructions, 'how agents work with the gates', (text) =>
          withInstructions(text, instructions, config.scope.plans, language, config.approval.reviewers.length > 0),
        ),
        ...rewrite(
          repo,
          skillPath(VENDORS[agent]),
          'the gates-check skill',
          () => readTemplate('agents/SKILL.md', language) + markdownlintFooter(repo),
        ).map((edit) => ({ ...edit, replacesAll: true })),
      ];
    }),
  );
}

/** The instructions are committed, so they keep their language whoever runs the installer next. */
function installedLanguage(repo: Repo, agents: readonly Agent[]): Language | undefined {
  const blocks = agents
    .map((agent) => instructionsPath(repo, agent))
    .map((path) => instructionsIn(readUserFile(repo, path) ?? '', path));
  const text = [...blocks, ...agents.map((agent) => readUserFile(repo, skillPath(VENDORS[agent])))].find(Boolean);
  // Only the heading counts, as the name of the plans folder may be in any language.
  return text ? (/^#+ [\u3041-\u9fff]/m.test(text) ? 'ja' : 'en') : undefined;
}

export function agentRemovals(repo: Repo): FileEdit[] {
  const settings = installedAgents(repo).flatMap((agent) => settingsRemoval(repo, agent));
  const others = Object.values(VENDORS).flatMap((vendor) => [
    ...vendor.instructions
      .filter((path) => readUserFile(repo, path))
      .flatMap((path) => rewrite(repo, path, "the gates' block", (text) => withoutInstructions(text, path) || null)),
    ...rewrite(repo, skillPath(vendor), 'the gates-check skill', () => null),
  ]);
  return uniqueEdits([...settings, ...others]);
}

/** Advice for `doctor` to print. None of it is about the git hooks. */
export function agentAdvice(repo: Repo, config: Config): string[] {
  const advice = installedAgents(repo).flatMap((agent) => {
    const { name, settings } = VENDORS[agent];
    const setting = disablingSetting(readUserFile(repo, settings) ?? '', settings);
    if (setting) return [`${name} runs no hook while ${settings} sets ${setting}.`];
    if (settingsEdit(repo, agent, config).length === 0) return [];
    return [`The hooks in ${settings} are out of date. Update them: git gates install --agent ${agent}`];
  });
  const notices = readNotices(repo);
  const wrong = notices.filter((notice) => notice.wrong).length;
  const areNoticesReliable = notices.length >= ENOUGH_NOTICES && wrong * 100 <= notices.length * MAX_WRONG_PERCENT;
  if (areNoticesReliable && config.agents.supersededRead === 'tell') {
    advice.push(
      `${notices.length} ADR notices are logged, ${wrong} marked wrong. To have a person asked before an agent reads a ` +
        `superseded record, set agents.supersededRead to "ask" in ${CONFIG_PATH}.`,
    );
  }
  return advice;
}

const skillPath = ({ skillsFolder }: Vendor) => `${skillsFolder}/gates-check/SKILL.md`;

/** Our entry under each of the vendor's events. */
export function hookEntries(agent: Agent, config: Config): Record<string, Fields> {
  // A check may run on the work, on the base and with the base's tests. Past this limit the hook answers by itself.
  const checkSeconds = 3 * Object.values(config.checks).reduce((sum, check) => sum + Math.ceil(check.timeout), 0);
  return VENDORS[agent].hooks({ quick: QUICK_SECONDS, stop: QUICK_SECONDS + checkSeconds });
}

function settingsEdit(repo: Repo, agent: Agent, config: Config): FileEdit[] {
  const { name, settings, settingsVersion, defaults } = VENDORS[agent];
  return rewrite(repo, settings, `hooks for ${name}`, (original) => {
    let text = original.trim() ? original : '{}\n';
    if (settingsVersion) text = withDefault(text, [], 'version', settingsVersion);
    text = withHooks(text, settings, hookEntries(agent, config));
    for (const [key, value] of Object.entries(defaults?.(config.scope.plans) ?? {})) {
      text = withDefault(text, [], key, value);
    }
    return text;
  });
}

function settingsRemoval(repo: Repo, agent: Agent): FileEdit[] {
  const { name, settings, settingsVersion, defaults } = VENDORS[agent];
  const before = textBefore(repo, settings, '.husky/gates');
  return rewrite(repo, settings, `hooks for ${name}`, (original) => {
    let text = withoutHooks(original, settings, before);
    // Hooks that the team has added since still need the version.
    const version = settingsVersion && !nodeAt(text, ['hooks'])?.children?.length ? { version: settingsVersion } : {};
    for (const [key, value] of Object.entries({ ...defaults?.(configOrDefault(repo).scope.plans), ...version })) {
      if (!nodeAt(before, [key]) && nodeAt(text, [key])?.value === value) text = remove(text, [key]);
    }
    return text.trim() === '{}' && before === '' ? null : text;
  });
}

/** A broken config must not stop an uninstall. */
const configOrDefault = (repo: Repo): Config => unlessGatesError(() => readWorkingConfig(repo)) ?? defaultConfig();

function instructionsPath(repo: Repo, agent: Agent): string {
  const { instructions } = VENDORS[agent];
  const path = instructions.find((candidate) => existsSync(join(repo.root, candidate))) ?? instructions[0];
  const importsShared = /^@(\.\/)?AGENTS\.md[ \t]*$/m.test(readUserFile(repo, path) ?? '');
  return followLinks(repo, importsShared ? 'AGENTS.md' : path);
}

/**
 * One edit per file, since two agents may share a file through a link or an import. Refuses links that leave the
 * repository.
 */
function uniqueEdits(edits: readonly FileEdit[]): FileEdit[] {
  const outside = edits.find(({ path }) => path.startsWith('../'));
  if (outside) {
    throw new GatesError(
      `An agent's file is a link to ${outside.path}, outside the repository`,
      'Replace the link with a copy of that file, then run this command again.',
    );
  }
  return [...new Map(edits.map((edit) => [edit.path, edit])).values()];
}
