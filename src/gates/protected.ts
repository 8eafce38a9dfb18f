// Which files make the gates work, and so need their own entry in a plan, and which files the installer writes.
import { basename } from 'node:path/posix';
import { CI_JOB_PATHS, LOCK_FILES, RECORD_FOLDERS } from '../config/paths.ts';
import { HOOK_COMMAND_MARK } from '../vendors/hook-command.ts';
import { VENDORS } from '../vendors/index.ts';
import type { Vendor } from '../vendors/vendor.ts';

const vendors = Object.values(VENDORS);
const settingsFilesOf = ({ settings, overrides }: Vendor) => [settings, ...overrides];

const ALWAYS_PROTECTED = new Set([
  ...vendors.filter((vendor) => vendor.isAlwaysProtected).flatMap(settingsFilesOf),
  ...CI_JOB_PATHS,
  // A file or a link with one of these names would replace the whole folder.
  ...['.gates', '.husky'],
]);

const HOOK_SETTINGS = new Map(
  vendors
    .filter((vendor) => !vendor.isAlwaysProtected)
    .flatMap((vendor) => settingsFilesOf(vendor).map((path) => [path, vendor.settings])),
);

const EDITED_BY_INSTALLER = new Set([
  ...['.gitignore', '.gitattributes', '.gitlab-ci.yml', ...CI_JOB_PATHS],
  ...['.prettierignore', 'biome.json', 'biome.jsonc', 'Cargo.toml', '.pre-commit-config.yaml'],
  ...vendors.flatMap(({ settings, instructions }) => [settings, ...instructions]),
]);

const SKILL_AND_ROLE_PREFIXES = vendors.flatMap(({ skillsFolder, roleFile }) => [
  `${skillsFolder}/gates-`,
  roleFile.replace(/\*.*/, 'gates-'),
]);

const WRITTEN_BY_INSTALLER = [
  /^\.husky\//,
  /(^|\/)(\.pnp\.(cjs|loader\.mjs)|\.yarnrc\.yml|\.yarn\/(cache\/[^/]+|install-state\.gz|plugins\/install-gates\.cjs))$/,
];

export const isAmongRecords = (path: string): boolean => RECORD_FOLDERS.some((folder) => path.startsWith(folder));

/**
 * Letter case is ignored, as it is by the file systems of macOS and Windows.
 * `agentFiles` are the changed paths whose `hookSettingsOf` file holds our hooks, before or after the change.
 */
export function isProtected(path: string, agentFiles?: ReadonlySet<string>): boolean {
  const lower = path.toLowerCase();
  if (ALWAYS_PROTECTED.has(lower) || agentFiles?.has(path)) return true;
  return /^\.(gates|husky)\//.test(lower) && !isAmongRecords(path);
}

/** For a path that is protected only once its agent has our hooks: the settings file that would hold them. */
export function hookSettingsOf(path: string): string | undefined {
  return HOOK_SETTINGS.get(path.toLowerCase());
}

export const holdsOurHooks = (settings: Buffer | string): boolean => HOOK_COMMAND_MARK.test(settings.toString());

/** Whether a path is protected, or would be once its agent has our hooks. An approval freezes both kinds. */
export const mayBeProtected = (path: string): boolean => isProtected(path) || hookSettingsOf(path) !== undefined;

/** What the install commit may hold with no plan. */
export function isInstallerFile(path: string): boolean {
  const name = basename(path);
  return (
    EDITED_BY_INSTALLER.has(path) ||
    (path.startsWith('.gates/') && !isAmongRecords(path)) ||
    SKILL_AND_ROLE_PREFIXES.some((prefix) => path.startsWith(prefix)) ||
    WRITTEN_BY_INSTALLER.some((pattern) => pattern.test(path)) ||
    (LOCK_FILES.get(name) ?? name) === 'package.json'
  );
}
