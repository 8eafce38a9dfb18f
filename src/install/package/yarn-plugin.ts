// The plugin that turns the hooks on after an install with yarn 2 or later, which runs no `prepare` script.
import { posix } from 'node:path';
import { YARN_PLUGIN_PATH } from '../../config/paths.ts';
import type { Repo } from '../../git/repo.ts';
import { GatesError, tryOrUndefined } from '../../lib/error.ts';
import { library } from '../../lib/library.ts';
import { readTemplate } from '../../lib/package.ts';
import type { FileEdit } from '../edit.ts';
import { lineEnding } from '../json-text.ts';
import { readUserFile, rewrite } from '../user-file.ts';
import type { Project } from './project.ts';

const ITEM = `- ${YARN_PLUGIN_PATH}`;
const OWN_KEY = 'plugins: # install-gates';
/** The key, and the indent of its first item. */
const PLUGINS_KEY = /^plugins:.*\r?\n(?=(?:[ \t]*(?:#.*)?\r?\n)*( *)-)/m;

const settingsPath = ({ folder }: Project) => posix.join(folder, '.yarnrc.yml');
const pluginPath = ({ folder }: Project) => posix.join(folder, YARN_PLUGIN_PATH);

function listsPlugin(settings = ''): boolean {
  const parsed = tryOrUndefined(() => library('js-yaml').load(settings)) as { plugins?: unknown } | undefined;
  return Array.isArray(parsed?.plugins) && parsed.plugins.some((each) => (each?.path ?? each) === YARN_PLUGIN_PATH);
}

export const hasYarnPlugin = (repo: Repo, project: Project): boolean =>
  listsPlugin(readUserFile(repo, settingsPath(project)));

export function yarnPluginEdits(repo: Repo, project: Project): FileEdit[] {
  const why = 'turns the hooks on after yarn install';
  const listed = rewrite(repo, settingsPath(project), why, (text) => {
    if (listsPlugin(text)) return text;
    const end = lineEnding(text);
    const edited = PLUGINS_KEY.test(text)
      ? text.replace(PLUGINS_KEY, `$&$1${ITEM}${end}`)
      : `${OWN_KEY}${end}  ${ITEM}${end}${text}`;
    if (listsPlugin(edited)) return edited;
    throw new GatesError(
      `${settingsPath(project)} is not valid YAML, or has its plugins in a form that the installer cannot edit`,
      `Add ${YARN_PLUGIN_PATH} to its plugins, then run this again.`,
    );
  });
  return [{ path: pluginPath(project), content: readTemplate('yarn-plugin.cjs'), why }, ...listed];
}

export function yarnPluginRemovals(repo: Repo, project: Project): FileEdit[] {
  if (!hasYarnPlugin(repo, project)) return [];
  const why = "the gates' yarn plugin";
  const unlisted = rewrite(repo, settingsPath(project), why, (text) => {
    const lines = text.split(/(?<=\n)/).filter((line) => line.trim() !== ITEM);
    const isEmptyKey = (line: string, index: number) =>
      line.trim() === OWN_KEY && !/^\s*-/.test(lines[index + 1] ?? '');
    return lines.filter((line, index) => !isEmptyKey(line, index)).join('') || null;
  });
  return [...unlisted, { path: pluginPath(project), content: null, why }];
}
