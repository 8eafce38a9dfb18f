// The names and paths of the hooks, the launcher and a clone's own wiring.
import { type Repo, statePath } from '../../git/repo.ts';

export const GATE_HOOKS = ['pre-commit', 'pre-merge-commit', 'commit-msg', 'pre-push'];

export const OWN_FOLDERS = ['.gates', '.husky'];
export const LAUNCHER_PATH = '.husky/gates';
export const SHIMS_FOLDER = '.husky/_';

/** husky ignores its shims. Tracked, these are there for a git that does not use the clone's own hooks. */
export const TRACKED_SHIMS = ['h', ...GATE_HOOKS];

export const shimPath = (name: string): string => `${SHIMS_FOLDER}/${name}`;

/** The folder for a clone's own hook state. The scripts in templates/husky use this path too. */
export const wiringPath = (repo: Repo, ...segments: string[]): string => statePath(repo, 'wiring-1', ...segments);

export const ownHooksFolder = (repo: Repo): string => wiringPath(repo, 'hooks');
