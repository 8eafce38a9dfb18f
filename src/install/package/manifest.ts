// Adds the dev dependency and the step that turns the hooks on to package.json, and removes them.
import type { Repo } from '../../git/repo.ts';
import type { FileEdit } from '../edit.ts';
import { nodeAt, remove, withValue } from '../json-text.ts';
import { rewrite } from '../user-file.ts';
import { PACKAGE_NAME } from './files.ts';
import { type Manifest, manifestPath, type Project } from './project.ts';
import { hasYarnPlugin, yarnPluginEdits, yarnPluginRemovals } from './yarn-plugin.ts';

// The package is absent after `npm ci --omit=dev`. cmd.exe has no `true`.
const ARM = 'gates arm || exit 0';
// In brackets, so that it does not hide a failure of the project's own step.
const AND_ARM = ` && (${ARM})`;

const sectionOf = ({ dependencies }: Manifest) => (PACKAGE_NAME in dependencies ? 'dependencies' : 'devDependencies');

export const declaredSpec = ({ manifest }: Project): string | undefined => manifest[sectionOf(manifest)][PACKAGE_NAME];

const hasPrepareStep = ({ manifest }: Project) => /\bgates(\.js)? arm\b/.test(manifest.scripts.prepare ?? '');

export const armsOnInstall = (repo: Repo, project: Project): boolean =>
  project.manager === 'yarn-berry' ? hasYarnPlugin(repo, project) : hasPrepareStep(project);

export function manifestEdits(repo: Repo, project: Project, spec: string): FileEdit[] {
  const usesPlugin = project.manager === 'yarn-berry';
  const why = usesPlugin ? 'the dev dependency' : 'the dev dependency, and a prepare step';
  const inManifest = rewrite(repo, manifestPath(project.folder), why, (original) => {
    // A postinstall step would be published, and would run for the package's users.
    const text = withoutStep(withDependency(original, sectionOf(project.manifest), spec), project, 'postinstall');
    if (usesPlugin || hasPrepareStep(project)) return text;
    const own = project.manifest.scripts.prepare?.trim().replace(/;$/, '');
    return withValue(text, ['scripts', 'prepare'], own ? own + AND_ARM : ARM);
  });
  return usesPlugin ? [...inManifest, ...yarnPluginEdits(repo, project)] : inManifest;
}

/** Inserts it in alphabetical order, where the package manager would otherwise move it later. */
function withDependency(text: string, section: string, spec: string): string {
  const next = nodeAt(text, [section])?.children?.find(({ children }) => children?.[0]?.value >= PACKAGE_NAME);
  if (!next || nodeAt(text, [section, PACKAGE_NAME])) return withValue(text, [section, PACKAGE_NAME], spec);
  const head = text.slice(0, next.offset);
  const space = head.slice(head.trimEnd().length);
  return `${head}"${PACKAGE_NAME}": ${JSON.stringify(spec)},${space}${text.slice(next.offset)}`;
}

export function manifestRemovals(repo: Repo, project: Project): FileEdit[] {
  const inManifest = rewrite(repo, manifestPath(project.folder), 'the dev dependency and its step', (original) => {
    let text = unset(original, sectionOf(project.manifest), PACKAGE_NAME);
    for (const script of Object.keys(project.manifest.scripts)) text = withoutStep(text, project, script);
    return text;
  });
  return [...inManifest, ...yarnPluginRemovals(repo, project)];
}

function withoutStep(text: string, { manifest }: Project, script: string): string {
  const command = manifest.scripts[script] ?? '';
  if (command === ARM) return unset(text, 'scripts', script);
  return command.includes(AND_ARM) ? withValue(text, ['scripts', script], command.replace(AND_ARM, '')) : text;
}

function unset(text: string, section: string, key: string): string {
  if (!nodeAt(text, [section, key])) return text;
  return remove(text, nodeAt(text, [section])?.children?.length === 1 ? [section] : [section, key]);
}
