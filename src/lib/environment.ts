// The environment variables that every check gets, so that a failure cannot hide behind exit code 0.
import { delimiter, join } from 'node:path';
import { packagePath } from './package.ts';
import { copyEnvironment, IS_WINDOWS } from './platform.ts';

/** The variables that tie git to one repository. With these, a test's own git commands would change the user's. */
export const REPO_VARIABLES = [
  'GIT_ALTERNATE_OBJECT_DIRECTORIES',
  'GIT_COMMON_DIR',
  'GIT_CONFIG',
  'GIT_CONFIG_COUNT',
  'GIT_CONFIG_PARAMETERS',
  'GIT_DIR',
  'GIT_GRAFT_FILE',
  'GIT_IMPLICIT_WORK_TREE',
  'GIT_INDEX_FILE',
  'GIT_INTERNAL_SUPER_PREFIX',
  'GIT_NO_REPLACE_OBJECTS',
  'GIT_OBJECT_DIRECTORY',
  'GIT_PREFIX',
  'GIT_REPLACE_REF_BASE',
  'GIT_SHALLOW_FILE',
  'GIT_WORK_TREE',
];

/** As an override of the environment, this unsets them all. */
export const WITHOUT_REPO_VARIABLES = Object.fromEntries(REPO_VARIABLES.map((name) => [name, undefined]));

const REMOVED = new Set([
  ...REPO_VARIABLES,
  'GIT_AUTHOR_DATE',
  'GIT_AUTHOR_EMAIL',
  'GIT_AUTHOR_NAME',
  'GIT_EDITOR',
  'GIT_REFLOG_ACTION',
  'BASH_ENV',
  'SHELLOPTS',
  'GNUMAKEFLAGS',
  // With this, a failing `node --test` exits 0.
  'NODE_TEST_CONTEXT',
]);

/** The words of make's SHELL, less a leading `env`. */
const MAKE_SHELL = '$(filter-out env %/env,$(SHELL))';

/**
 * Puts our shell in place of sh or bash, with the makefile's flags, and leaves any other. A SHELL in MAKEFLAGS would beat the
 * makefile's before it is known. make expands GPATH once it has read every makefile, and this adds nothing to it.
 */
const SWAP_SHELL = [
  `$(if $(filter sh bash %/sh %/bash,$(firstword ${MAKE_SHELL})),`,
  `$(eval SHELL:=$$(strip $$(GATES_MAKE_SHELL) $$(wordlist 2,99,$${MAKE_SHELL}))))`,
].join('');

const escapedForMake = (path: string): string => path.replace(/[\s'"\\]/g, '\\$&').replaceAll('$', '$$$$');

const JOBS_OR_ASSIGNMENT = /(?<!\S)(?:(?:-j|--jobs)(?:[= ]?\d+)?|\w+=(?:\\.|\S)*)(?!\S)/g;

/** Under some flags, such as -n or -i, any recipe passes. Nothing is kept from a make that started this commit. */
export const ownMakeFlags = ({ MAKELEVEL, MAKEFLAGS = '' }: NodeJS.ProcessEnv): string =>
  (MAKELEVEL ? [] : (MAKEFLAGS.match(JOBS_OR_ASSIGNMENT) ?? [])).join(' ');

/** The environment of a check that runs in `folder`. */
export function commandEnvironment(folder: string, inherited = process.env): NodeJS.ProcessEnv {
  const env = Object.fromEntries(Object.entries(copyEnvironment(inherited)).filter(([name]) => !REMOVED.has(name)));
  const programs = (env.PATH ?? '').split(delimiter);
  return {
    ...env,
    PATH: [...new Set([join(folder, 'node_modules/.bin'), ...programs])].join(delimiter),
    MAKEFLAGS: ownMakeFlags(env),
    // On Windows these programs use cmd.exe, and a script that was written for it would mean something else in bash.
    ...(!IS_WINDOWS && {
      npm_config_script_shell: packagePath('bin/pipefail.sh'),
      pnpm_config_script_shell: packagePath('bin/pipefail.sh'),
      GPATH: (env.GPATH ?? '').replace(SWAP_SHELL, '') + SWAP_SHELL,
      GATES_MAKE_SHELL: escapedForMake(packagePath('bin/make/bash')),
      // Where this is unset, make would export the value above.
      SHELL: env.SHELL ?? '/bin/sh',
    }),
  };
}
